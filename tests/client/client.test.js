import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { connect, RuntimeError, spawnRuntime } from "acp-runtime/client";
import { expect, test } from "vitest";
import { createSandbox, failureOf, isRunning, READ_TOKEN, steps, waitFor, waitUntilGone } from "../support/index.js";
import { connectClient, saidIn, sidecarSession, spawnClient } from "./setup.js";

test("a failure keeps its code, data and source", async () => {
  const { client, session } = await sidecarSession({ agentId: "a" });
  const refused = await failureOf(client.call("start", { agentId: "b", launch: { engine: "nope" } }));
  expect(refused).toBeInstanceOf(RuntimeError);
  expect(refused).toMatchObject({ code: -32000, source: "runtime", reason: "unknown_engine" });
  const prompt = steps({ fail: { code: -32000, message: "sign in", data: { reason: "not_owner" } } });
  const failed = await failureOf(client.call("prompt", { agentId: "a", sessionId: session.sessionId, prompt }));
  expect(failed).toMatchObject({ code: -32000, message: "sign in", source: "agent", reason: undefined });
});

test("params that are no JSON fail that call only", async () => {
  const client = await spawnClient(createSandbox());
  expect(await failureOf(client.call("ping", { owner: 1n }))).toMatchObject({ code: -32602 });
  expect(await client.call("ping")).toBe("pong");
});

test("a listener hears its events until it is removed", async () => {
  const { client, session } = await sidecarSession();
  const [first, second] = [[], []];
  const off = client.on("stderr", ({ line }) => first.push(line));
  client.on("stderr", ({ line }) => second.push(line));
  await session.prompt(steps({ stderr: "one\n" }));
  await waitFor(() => first.length > 0);
  off();
  await session.prompt(steps({ stderr: "two\n" }));
  await waitFor(() => second.length > 1);
  expect([first, second]).toEqual([["one"], ["one", "two"]]);
});

test("closing a sidecar ends it and its agents, and fails what was waiting", async () => {
  const { box, client, session } = await sidecarSession();
  const [{ pid }] = await client.call("agents");
  const gate = box.gate();
  const turn = session.prompt(steps(gate.step));
  const loop = failureOf(saidIn(turn));
  await gate.reached();
  await client.close();
  expect([pid, client.info.pid].filter(isRunning)).toEqual([]);
  for (const error of [await loop, await failureOf(turn), await failureOf(client.call("ping"))]) {
    expect(error).toMatchObject({ code: -32001, message: "connection lost: the client was closed" });
  }
});

test("a sidecar that dies fails the calls in flight, and says how", async () => {
  const { box, client, session } = await sidecarSession({ agentId: "a" });
  const gate = box.gate();
  const call = failureOf(
    client.call("prompt", { agentId: "a", sessionId: session.sessionId, prompt: steps(gate.step) }),
  );
  await gate.reached();
  process.kill(client.info.pid, "SIGKILL");
  expect(await call).toMatchObject({ code: -32001, data: { signal: "SIGKILL" } });
  expect(client.link.state).toBe("closed");
});

test("with reconnect, a sidecar that dies is replaced and its session goes on", async () => {
  const box = createSandbox();
  const client = await spawnClient(box, { reconnect: { minDelayMs: 1 } });
  const session = await client.startSession({ engine: "v1", cwd: box.cwd });
  const gate = box.gate();
  const turn = session.prompt(steps(gate.step));
  await gate.reached();
  process.kill(client.info.pid, "SIGKILL");
  expect(await turn).toMatchObject({ stopReason: "interrupted" });
  expect(await saidIn(session.prompt("again"))).toEqual(["heard: again"]);
});

test("a sidecar ends with its host", async () => {
  const box = createSandbox();
  const host = box.spawn([], { program: fileURLToPath(new URL("idle-host.js", import.meta.url)) });
  const pid = Number(await once(host.stdout, "data"));
  expect(isRunning(pid)).toBe(true);
  host.kill("SIGKILL");
  await waitUntilGone(pid);
});

test("a sidecar that cannot start says why", async () => {
  const box = createSandbox();
  const { info } = await spawnClient(box);
  expect((await failureOf(spawnRuntime({ env: box.env() }))).message).toContain(String(info.pid));
  expect((await failureOf(spawnRuntime({ command: [join(box.dir, "missing")] }))).message).toMatch(/missing ENOENT/);
});

test("a turn runs over a unix socket", async () => {
  const box = createSandbox();
  const { path } = await box.runtime({ listen: ["unix"] });
  const client = await connectClient(box, `unix://${path}`);
  const session = await client.startSession({ engine: "v2", cwd: box.cwd });
  expect(await saidIn(session.prompt("é\u2028🙂"))).toEqual(["heard: é\u2028🙂"]);
});

test("a first connection that fails is not retried, and names the cause", async () => {
  const box = createSandbox();
  const { url } = await box.runtime({ listen: ["ws"] });
  expect(await failureOf(connect(url, { token: "wrong" }))).toMatchObject({ code: -32001, data: { status: 401 } });
  expect((await failureOf(connect(url))).message).toMatch(/without a token/);
  expect((await failureOf(connect(`unix://${box.dir}/none.sock`))).message).toMatch(/ENOENT.*none\.sock/);
  expect((await failureOf(connect("localhost:80"))).message).toMatch(/must be ws:/);
});

test.each([
  ["says nothing", "", /silent for 50 ms/],
  ["is no runtime", "SSH-2.0\n", /not a frame/],
])("connecting to a peer that %s fails", async (_, greeting, message) => {
  const box = createSandbox();
  const path = join(box.dir, "other.sock");
  const server = createServer((socket) =>
    socket
      .on("error", () => {})
      .resume()
      .write(greeting),
  ).listen(path);
  box.defer(() => server.close());
  await once(server, "listening");
  const timeoutMs = greeting ? undefined : 50;
  expect((await failureOf(connect(`unix://${path}`, { timeoutMs }))).message).toMatch(message);
});

test("the read token opens, watches and marks read, and cannot write", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  const started = await host.startSession();
  await host.prompt(started, { say: "hi" });
  const client = await connectClient(box, host.url, { token: READ_TOKEN });
  const session = await client.openSession(started.sessionId);
  const { sessions } = await client.watchRunStates();
  expect([client.info.readOnly, sessions.get(session.sessionId).state]).toEqual([true, "done"]);
  await session.markRead();
  await waitFor(() => sessions.get(session.sessionId).state === "idle");
  expect(await failureOf(session.prompt("write"))).toMatchObject({ reason: "read_only" });
  await session.close();
  expect(await host.runState(session.sessionId)).toMatchObject({ owner: "stdio" });
});
