import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { adoptLoginPath, readLoginPath } from "../../src/cli/login-path.js";
import { createSandbox, isRunning, waitFor, waitUntilGone } from "../support/index.js";

const FROM_FINDER = "/usr/bin:/bin:/usr/sbin:/sbin";

/** A real bash with this profile, and the PATH and the complaints that follow from a start on `platform`. */
async function startWith(profile, { box = createSandbox(), platform = "darwin", ...env } = {}) {
  writeFileSync(join(box.home, ".bash_profile"), profile);
  for (const [name, value] of Object.entries({ HOME: box.home, SHELL: "/bin/bash", PATH: FROM_FINDER, ...env }))
    vi.stubEnv(name, value);
  vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  try {
    await adoptLoginPath();
    return { path: process.env.PATH, told: stderr.mock.calls.join("") };
  } finally {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  }
}

describe.runIf(existsSync("/bin/bash"))("the login shell's PATH", () => {
  test("comes first after a start from Finder, whatever the profile prints, reads or leaves running", async () => {
    const box = createSandbox();
    const profile = `printf 'Welcome'; read answer; sleep 99 & echo $! > "$HOME/pid"; PATH='/opt/my brew/bin:/bin'`;
    const outcome = await startWith(profile, { box });
    const background = Number(readFileSync(join(box.home, "pid"), "utf8"));
    onTestFinished(() => isRunning(background) && process.kill(background, "SIGKILL"));
    expect(outcome).toEqual({ path: "/opt/my brew/bin:/bin:/usr/bin:/usr/sbin:/sbin", told: "" });
  });

  test.each([
    ["on Linux", { platform: "linux" }],
    ["after a start from a terminal", { PATH: `/usr/local/bin:${FROM_FINDER}` }],
    ["by a command that the profile runs", { ACP_RUNTIME_READING_PATH: "1" }],
  ])("is not asked for %s", async (_, surroundings) => {
    expect(await startWith("PATH=/asked", surroundings)).toEqual({ path: surroundings.PATH ?? FROM_FINDER, told: "" });
  });

  test.each([
    ["ends early", "exit", {}, "/bin/bash printed no PATH"],
    ["is missing", "", { SHELL: "/nowhere/zsh" }, "/nowhere/zsh ENOENT"],
  ])("is done without when the shell %s", async (_, profile, env, cause) => {
    expect(await startWith(profile, env)).toEqual({ path: FROM_FINDER, told: expect.stringContaining(cause) });
  });

  test("is given up at the deadline, and the shell ends with what it waits for", async () => {
    const { home } = createSandbox();
    const file = join(home, "pids");
    writeFileSync(
      join(home, ".bash_profile"),
      `sleep 99 & echo $$ $! > "$HOME/new"; mv "$HOME/new" "$HOME/pids"; wait`,
    );
    const failed = expect(readLoginPath("/bin/bash", { HOME: home })).rejects.toThrow("no PATH within 5 s");
    await waitFor(() => existsSync(file));
    await failed;
    await waitUntilGone(...readFileSync(file, "utf8").split(" ").map(Number));
  });
});
