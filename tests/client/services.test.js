import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { localServices } from "acp-runtime/client";
import { describe, expect, test, vi } from "vitest";
import { createSandbox, steps, waitFor, waitUntilGone } from "../support/index.js";
import { IS_LINUX } from "../support/processes.js";
import { sidecarSession } from "./setup.js";

async function served(options, more) {
  const { box, client, session } = await sidecarSession({ services: localServices(options), ...more });
  const ask = async (method, params) =>
    JSON.parse((await session.prompt(steps({ request: { method, params } }))).output);
  const create = async (params) => (await ask("terminal/create", params)).result;
  const run = async (params) => {
    const terminal = await create(params);
    await ask("terminal/wait_for_exit", terminal);
    return (await ask("terminal/output", terminal)).result;
  };
  return { box, client, session, ask, create, run };
}

describe("files", () => {
  test("the handshake offers them, and a file is written, and read whole or by lines", async () => {
    const { box, ask } = await served();
    expect(box.received("initialize")[0].params.clientCapabilities).toEqual({
      fs: { readTextFile: true, writeTextFile: true },
      terminal: true,
    });
    const [path, content] = [join(box.cwd, "new/é.txt"), "\uFEFFone\r\ntwo\nthree"];
    expect(await ask("fs/write_text_file", { path, content })).toEqual({ result: {} });
    const read = async (range) => (await ask("fs/read_text_file", { path, ...range })).result.content;
    const ranges = [{}, { line: 2 }, { line: 2, limit: 1 }, { limit: 0 }, { line: 9 }];
    const texts = [];
    for (const range of ranges) texts.push(await read(range));
    expect(texts).toEqual([content, "two\nthree", "two\n", "", ""]);
  });

  test("a write keeps the file's mode and a link to it, and leaves nothing beside it", async () => {
    const { box, ask } = await served();
    const [file, link] = [join(box.cwd, "run.sh"), join(box.cwd, "link")];
    writeFileSync(file, "old");
    chmodSync(file, 0o775);
    symlinkSync(file, link);
    await ask("fs/write_text_file", { path: link, content: "new" });
    expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual(["new", 0o775]);
    expect(readdirSync(box.cwd).sort()).toEqual(["link", "run.sh"]);
  });

  test("no path leads out of the session's directories", async () => {
    const { box, ask } = await served();
    const outside = box.mkdir("outside");
    writeFileSync(join(outside, "secret"), "kept");
    symlinkSync(outside, join(box.cwd, "door"));
    symlinkSync(join(outside, "secret"), join(box.cwd, "alias"));
    symlinkSync(join(outside, "made"), join(box.cwd, "dangling"));
    const inside = ["../outside/secret", "door/secret", "door/made", "alias", "dangling", "dangling/below"];
    inside.push("absent/../door/secret", "door/../made");
    for (const path of [...inside.map((rest) => `${box.cwd}/${rest}`), `${box.cwd}-sibling/file`]) {
      for (const method of ["fs/read_text_file", "fs/write_text_file"]) {
        expect((await ask(method, { path, content: "x" })).error?.message, path).toContain("does not lead into");
      }
    }
    expect((await ask("terminal/create", { command: "true", cwd: join(box.cwd, "door") })).error.code).toBe(-32602);
    expect([readdirSync(outside), readFileSync(join(outside, "secret"), "utf8")]).toEqual([["secret"], "kept"]);
  });

  test("`..` after a link means what it does to the system, and a file's name cannot end in a slash", async () => {
    const { box, ask } = await served();
    await ask("fs/write_text_file", { path: join(box.cwd, "a/b/any"), content: "" });
    symlinkSync("a/b", join(box.cwd, "link"));
    await ask("fs/write_text_file", { path: `${box.cwd}/link/../file`, content: "beside b" });
    expect(readFileSync(join(box.cwd, "a/file"), "utf8")).toBe("beside b");
    const { error } = await ask("fs/write_text_file", { path: `${box.cwd}/new/`, content: "" });
    expect(error.message).toContain("names a directory");
  });

  test("what cannot be read as text is refused by its cause", async () => {
    const { box, ask } = await served();
    writeFileSync(join(box.cwd, "binary"), Buffer.of(0xff));
    execFileSync("mkfifo", [join(box.cwd, "pipe")]);
    const refusalOf = async (path) => (await ask("fs/read_text_file", { path })).error;
    expect(await refusalOf(join(box.cwd, "absent"))).toMatchObject({ code: -32002 });
    expect((await refusalOf(join(box.cwd, "binary"))).message).toContain("is not UTF-8 text");
    expect((await refusalOf(join(box.cwd, "pipe"))).message).toContain("is not a regular file");
    expect((await refusalOf("relative")).message).toContain("must be an absolute path");
  });

  test("what is not offered is refused, and `onRequest` comes first", async () => {
    const onRequest = ({ method }) => (method === "fs/read_text_file" ? { content: "unsaved" } : undefined);
    const { box, ask } = await served({ files: "read", terminals: false }, { onRequest });
    const path = join(box.cwd, "file");
    expect(await ask("fs/read_text_file", { path })).toEqual({ result: { content: "unsaved" } });
    expect((await ask("fs/write_text_file", { path, content: "" })).error.code).toBe(-32601);
    expect((await ask("terminal/create", { command: "touch", args: [path] })).error.code).toBe(-32601);
    expect(existsSync(path)).toBe(false);
  });

  test("a session's additional directories are served too, as are those that the host names", async () => {
    const other = createSandbox().cwd;
    writeFileSync(join(other, "file"), "there");
    const { client, session, ask } = await served({}, { extra: { additionalDirectories: [other] } });
    const request = { method: "fs/read_text_file", params: { path: join(other, "file") } };
    expect((await ask(request.method, request.params)).result).toEqual({ content: "there" });
    await session.close();
    const again = await client.openSession(session.sessionId, { services: localServices({ directories: [other] }) });
    expect(JSON.parse((await again.prompt(steps({ request }))).output).result).toEqual({ content: "there" });
  });
});

describe("terminals", () => {
  test("a command gets its real environment, which the journal does not", async () => {
    const { box, client, session, run } = await served();
    const env = [{ name: "API_TOKEN", value: "s3cret" }];
    const script = 'echo "$API_TOKEN" | tr a-z A-Z; pwd >&2; exit 3';
    expect(await run({ command: "sh", args: ["-c", script], env })).toEqual({
      output: `S3CRET\n${box.cwd}\n`,
      truncated: false,
      exitStatus: { exitCode: 3, signal: null },
    });
    const frames = await client.call("sessionEvents", { sessionId: session.sessionId, full: true });
    const created = frames.find(({ line }) => JSON.parse(line).method === "terminal/create").line;
    expect(created).toContain("API_TOKEN");
    expect(created).not.toContain("s3cret");
  });

  test("a line is run by a shell, arguments stay text, and a missing program is an exit", async () => {
    const { run } = await served();
    expect((await run({ command: "echo a && echo b" })).output).toBe("a\nb\n");
    expect((await run({ command: "echo", args: ["$HOME; a"] })).output).toBe("$HOME; a\n");
    expect((await run({ command: "no-such-program", args: ["x"] })).exitStatus.exitCode).toBe(127);
  });

  test("a line may be bash, open /dev/stderr and read a variable of any name", async () => {
    const { run } = await served();
    const command = "source /dev/null && printenv a.b > /dev/stderr";
    expect((await run({ command, env: [{ name: "a.b", value: "set" }] })).output).toBe("set\n");
  });

  test("a command that cannot be started is the agent's error, and not the host's", async () => {
    const onError = vi.fn();
    const { ask } = await served({}, { onError });
    expect((await ask("terminal/create", { command: "echo", args: ["a\0b"] })).error.message).toContain("null bytes");
    expect(onError).not.toHaveBeenCalled();
  });

  test("output keeps its end, cut between characters", async () => {
    const { run } = await served();
    expect(await run({ command: "printf", args: ["aéé"], outputByteLimit: 3 })).toMatchObject({
      output: "é",
      truncated: true,
    });
  });

  /** A command that ignores SIGTERM, with a child, and on Linux one that has left its process group. */
  const STUBBORN = `trap '' TERM; sleep 120 & a=$!; ${IS_LINUX ? "setsid " : ""}sleep 120 & echo $$ $a $! > tmp; mv tmp pids; wait`;
  async function pidsIn(box) {
    await waitFor(() => existsSync(join(box.cwd, "pids")));
    return readFileSync(join(box.cwd, "pids"), "utf8").trim().split(" ").map(Number);
  }

  test.each([
    ["a kill", ({ ask }, terminal) => ask("terminal/kill", terminal)],
    ["a release", ({ ask }, terminal) => ask("terminal/release", terminal)],
    ["the agent's death", ({ session }) => session.prompt(steps({ exit: "SIGKILL" }))],
    ["a takeover", ({ client, session }) => client.openSession(session.sessionId, { owner: "other" })],
    ["the session's close", ({ session }) => session.close()],
    ["the client's close", ({ client }) => client.close()],
  ])("no process outlives %s", async (_, end) => {
    const host = await served();
    const terminal = await host.create({ command: STUBBORN });
    const pids = await pidsIn(host.box);
    expect(pids).toHaveLength(3);
    await end(host, terminal);
    for (const pid of pids) await waitUntilGone(pid);
  });

  test.runIf(IS_LINUX)("nor does one with a group of its own and an empty environment", async () => {
    const { box, ask, create } = await served();
    const inner = "echo $PPID $$ > tmp; /bin/mv tmp pids; exec /bin/sleep 120";
    const terminal = await create({ command: `env -i /usr/bin/timeout 120 /bin/sh -c '${inner}'; true` });
    const pids = await pidsIn(box);
    await ask("terminal/release", terminal);
    await waitUntilGone(...pids);
  });

  test("bash's variables are the command's, and do not act on what ends it", async () => {
    const { box, ask, create, run } = await served();
    writeFileSync(join(box.dir, "rc"), "set -euo pipefail; echo from-rc");
    const variables = { BASH_ENV: join(box.dir, "rc"), SHELLOPTS: "errexit:noglob", TMOUT: "1" };
    const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
    const outlasting = await run({ command: "sleep", args: ["1.5"], env });
    expect(outlasting).toMatchObject({ output: "", exitStatus: { exitCode: 0 } });
    const terminal = await create({ command: STUBBORN, env });
    const pids = await pidsIn(box);
    await ask("terminal/release", terminal);
    await waitUntilGone(...pids);
  });

  test("no process outlives a host that is killed", async () => {
    const box = createSandbox();
    const prompt = steps(
      { request: { method: "terminal/create", params: { command: STUBBORN } } },
      { untilCancelled: true },
    );
    const host = box.spawn([JSON.stringify(prompt)], {
      program: fileURLToPath(new URL("serving-host.js", import.meta.url)),
    });
    const pids = await pidsIn(box);
    expect(pids).toHaveLength(3);
    host.kill("SIGKILL");
    for (const pid of pids) await waitUntilGone(pid);
  });
});
