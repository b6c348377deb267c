import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { createSandbox, failureOf, IS_LINUX, isRunning, textPrompt, waitFor, waitUntilGone } from "../support/index.js";

function replace(file) {
  copyFileSync(file, `${file}.copy`);
  renameSync(`${file}.copy`, file);
}

describe.runIf(IS_LINUX)("a journal", () => {
  test.each([
    ["removed or moved", ({ data }) => rmSync(data, { recursive: true })],
    ["replaced", ({ file }) => replace(file)],
    ["overwritten", ({ file, backup }) => writeFileSync(file, backup)],
  ])("that is %s takes no more, and ends the runtime and its agents", async (how, harm) => {
    const box = createSandbox();
    const host = await box.runtime();
    const file = join(box.data, "data.mdb");
    const backup = readFileSync(file);
    const session = await host.startSession();
    const gate = box.gate();
    const turn = failureOf(host.prompt(session, gate.step));
    await gate.reached();
    const [agent] = await host.call("agents");
    host.child.kill("SIGSTOP");
    harm({ data: box.data, file, backup });
    const left = existsSync(file) && readFileSync(file);
    const delivery = failureOf(host.call("deliver", { sessionId: session.sessionId, prompt: textPrompt("keep") }));
    host.child.kill("SIGCONT");

    const message = expect.stringContaining(`${file} was ${how}`);
    expect(await turn).toMatchObject({ message, data: { reason: "journal_unavailable" } });
    expect(await delivery).toMatchObject({ message });
    expect(await host.event("journalError")).toMatchObject({ message });
    expect(await host.child.exited).toEqual({ code: 1, signal: null });
    expect(isRunning(agent.pid)).toBe(false);
    if (left) expect(readFileSync(file).equals(left)).toBe(true);
  });

  test("that is removed ends an idle daemon, which leaves its successor's socket alone", async () => {
    const box = createDaemonSandbox();
    await box.cli(["daemon", "start"]);
    const { pid, socket } = await box.daemon();
    process.kill(pid, "SIGSTOP");
    rmSync(box.data, { recursive: true });
    const { code } = await box.cli(["daemon", "start"]);
    process.kill(pid, "SIGCONT");
    await waitUntilGone(pid);
    expect([code, existsSync(socket)]).toEqual([0, true]);
  });
});

describe.runIf(IS_LINUX)("a daemon's socket", () => {
  test("that is removed comes back, its connections stay, and `stop` stops it", async () => {
    const box = createDaemonSandbox();
    await box.cli(["daemon", "start"]);
    const { pid, socket } = await box.daemon();
    const host = await box.daemonHost();
    rmSync(socket);
    expect(await box.daemon()).toMatchObject({ running: true, pid });
    expect(await host.call("ping")).toBe("pong");
    rmSync(socket);
    expect(await box.cli(["daemon", "stop"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("has stopped"),
    });
    await waitUntilGone(pid);
  });

  test("that cannot come back fails each command, until it can", async () => {
    const box = createDaemonSandbox();
    await box.cli(["daemon", "start"]);
    const { pid, socket } = await box.daemon();
    process.kill(pid, "SIGSTOP");
    rmSync(socket);
    mkdirSync(socket);
    process.kill(pid, "SIGCONT");
    const results = await Promise.all(["stop", "status", "start"].map((command) => box.cli(["daemon", command])));
    rmSync(socket, { recursive: true });
    const failure = { code: 1, stderr: expect.stringContaining(`the daemon (pid ${pid}) is running`) };
    expect(results).toMatchObject([failure, failure, failure]);
    await waitFor(() => existsSync(socket));
  });
});
