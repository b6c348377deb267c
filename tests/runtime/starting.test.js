import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSandbox, isRunning, parseLines } from "./rig/index.js";

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const engineNames = async (host) => (await host.call("engines")).map(({ engine }) => engine);

test("--version names the program", async () => {
  expect(await createSandbox().cli(["--version"])).toMatchObject({ code: 0, stdout: `acp-runtime ${version}\n` });
});

test("with no arguments and pipes it serves, and answers all that came before the end of stdin", async () => {
  const requests = [
    { id: 1, method: "start", params: { agentId: "a", launch: { engine: "v1" } } },
    { id: 2, method: "sessionNew", params: { agentId: "a", cwd: "/" } },
    { id: 3, method: "ping" },
  ];
  const input = requests.map((request) => JSON.stringify(request)).join("\n");
  const { code, stdout } = await createSandbox().cli([], { input });
  const [ready, ...rest] = parseLines(stdout);
  expect(code).toBe(0);
  expect(ready).toEqual({
    type: "ready",
    transport: "stdio",
    protocol: "alwith-runtime-v1",
    version,
    journalId: expect.any(String),
  });
  expect(rest.flatMap(({ type, id }) => (type ? [] : [id])).sort()).toEqual([1, 2, 3]);
});

test.each([
  ["the end of stdin", (host) => host.child.stdin.end()],
  ["shutdown", async (host) => expect(await host.call("shutdown")).toBeNull()],
  ["SIGTERM", (host) => host.kill("SIGTERM")],
  ["SIGINT", (host) => host.kill("SIGINT")],
])("%s stops every agent and exits with 0", async (_, end) => {
  const host = await createSandbox().runtime();
  await host.startSession();
  const [{ pid }] = await host.call("agents");
  await end(host);
  expect(await host.child.exited).toEqual({ code: 0, signal: null });
  expect(isRunning(pid)).toBe(false);
});

test("it shuts down when the process named as its parent is gone", async () => {
  const box = createSandbox();
  const parent = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
  box.defer(() => parent.kill());
  const host = await box.runtime({ env: { ALWITH_RUNTIME_PARENT_PID: String(parent.pid) } });
  parent.kill();
  expect(await host.child.exited).toEqual({ code: 0, signal: null });
});

test("a second runtime on a data directory fails and names the first", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const { code, stdout, stderr } = await box.cli(["serve"]);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(String(host.child.pid));
  expect(await host.call("ping")).toBe("pong");
});

test("the older variables are read, and agents inherit all but the runtime's own", async () => {
  const box = createSandbox();
  const env = {
    ACP_RUNTIME_DATA: undefined,
    ACP_RUNTIME_ENGINES: undefined,
    ALWITH_RUNTIME_JOURNAL: join(box.dir, "older"),
    ALWITH_RUNTIME_ENGINES: JSON.stringify({ older: box.engine() }),
    ALWITH_RUNTIME_TOKEN: "token",
    ACP_RUNTIME_PARENT_PID: String(process.pid),
    INHERITED: "yes",
  };
  const host = await box.runtime({ env });
  expect(await engineNames(host)).toEqual(expect.arrayContaining(["older", "claude", "demo"]));
  expect(existsSync(env.ALWITH_RUNTIME_JOURNAL)).toBe(true);
  const seen = (await host.call("acpRequest", { ...(await host.startSession("older")), method: "_scripted/process" }))
    .env;
  expect(seen.INHERITED).toBe("yes");
  expect(Object.keys(seen).filter((name) => /^(ACP|ALWITH)_RUNTIME/.test(name))).toEqual([]);
});

test("flags win over variables", async () => {
  const box = createSandbox();
  const [data, engines] = [join(box.dir, "flagged"), join(box.dir, "engines.json")];
  writeFileSync(engines, JSON.stringify({ v1: box.engine({ protocol: 2 }) }));
  const host = await box.runtime({ args: ["--data", data, "--engines", engines] });
  expect([existsSync(data), existsSync(box.data)]).toEqual([true, false]);
  expect(await host.call("getSession", await host.startSession("v1"))).toMatchObject({ protocolVersion: 2 });
});

test.skipIf(process.platform === "win32")("the default data directory is the user's", async () => {
  const box = createSandbox();
  await box.runtime({ env: { ACP_RUNTIME_DATA: undefined } });
  expect(
    readdirSync(box.home, { recursive: true }).filter((path) => path.endsWith("acp-runtime/data.mdb")),
  ).toHaveLength(1);
});

test.each([
  ["--nonsense", ["--nonsense"], {}],
  ["--listen", ["--listen", "tcp://x"], {}],
  ["absent.json", ["--engines", "absent.json"], {}],
  ["ACP_RUNTIME_ENGINES", [], { ACP_RUNTIME_ENGINES: '{"a": {"args": []}}' }],
  ["ACP_RUNTIME_PARENT_PID", [], { ACP_RUNTIME_PARENT_PID: "me" }],
])("a bad %s is named, and nothing is touched", async (name, args, env) => {
  const box = createSandbox();
  const { code, stdout, stderr } = await box.cli(["serve", ...args], { env });
  expect([code > 0, stdout, existsSync(box.data)]).toEqual([true, "", false]);
  expect(stderr).toContain(name);
});

test.each([
  [["sesions"], "unknown command 'sesions'"],
  [["--data", "elsewhere", "sessions"], "'sessions' must come first"],
])("%j does not start serving", async (args, message) => {
  expect(await createSandbox().cli(args)).toEqual({
    code: 2,
    signal: null,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
