// With one editor, the endpoint is the agent.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { chunksOf, failureOf, paramsOf, parseLines, waitFor } from "../support/index.js";
import { Editor } from "./editor.js";

describe.each([1, 2])("on version %i", (version) => {
  test("the agent gets the editor's handshake, and requests pass both ways", async () => {
    const box = createDaemonSandbox();
    const editor = await Editor.open(box, version);
    expect(box.received("initialize").map(({ params }) => params)).toEqual([editor.greeting]);
    expect(editor.handshake.protocolVersion).toBe(version);
    expect(await editor.call("_scripted/echo", { a: [1, null] })).toEqual({ a: [1, null] });
    expect(await failureOf(editor.call("_none"))).toMatchObject({ code: -32601, message: "no method _none" });
    expect(await editor.call(version === 2 ? "auth/login" : "authenticate", { methodId: "key" })).toEqual({});

    const sessionId = await editor.create();
    await editor.call("session/set_config_option", { sessionId, configId: "model", value: "large" });
    const turn = editor.turn(sessionId, { saySettings: true }, { permission: {} }, { request: { method: "_ask" } });
    await editor.approve();
    editor.send({ id: (await editor.got("_ask")).id, error: { code: 7, message: "no", data: [1] } });
    expect(await turn).toMatchObject({ stopReason: "end_turn" });
    expect(editor.text).toBe('ask large|permission: allow_once|{"error":{"code":7,"message":"no","data":[1]}}');
    expect(editor.seen.filter(({ method }) => method?.startsWith("_runtime"))).toEqual([]);
  });

  test("cancels pass both ways, under the ids that each side knows", async () => {
    const box = createDaemonSandbox();
    const editor = await Editor.open(box, version);
    const sessionId = await editor.create();
    const turn = editor.turn(sessionId, { permission: { wait: false } }, { withdraw: true }, { untilCancelled: true });
    const { params } = await editor.got("$/cancel_request");
    expect(params).toEqual({ requestId: (await editor.got("session/request_permission")).id });
    editor.send({ method: "session/cancel", params: { sessionId } });
    expect(await turn).toMatchObject({ stopReason: "cancelled" });

    const requestId = editor.request("_scripted/run", { steps: [box.gate().step] });
    editor.send({ method: "$/cancel_request", params: { requestId } });
    const cancel = await waitFor(() => box.received("$/cancel_request")[0]);
    expect(cancel.params.requestId).toBe(box.received("_scripted/run")[0].id);
  });
});

test("updates keep their place before and after a response", async () => {
  const box = createDaemonSandbox();
  const say = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const after = { method: "session/update", params: { sessionId: "s", update: say("after") } };
  // One write, so that the frames reach the endpoint together.
  const source = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line), after = ${JSON.stringify(after)};
    const before = { ...after, params: { sessionId: "s", update: ${JSON.stringify(say("before"))} } };
    const frames = method === "initialize" ? [{ id, result: { protocolVersion: 1 } }] : [before, { id, result: { sessionId: "s" } }, after, { method: "_bare" }];
    process.stdout.write(frames.map((frame) => JSON.stringify({ jsonrpc: "2.0", ...frame }) + "\\n").join(""));
  })`;
  box.engines.terse = { command: process.execPath, args: ["-e", source] };
  const editor = await Editor.open(box, 1, { engine: "terse" });
  await editor.create();
  await editor.got("_bare");
  const order = editor.seen.slice(1).map((message) => chunksOf([message])[0] ?? message.method ?? "response");
  expect(order).toEqual(["before", "response", "after", "_bare"]);
  expect(editor.handshake.agentCapabilities).toEqual({ loadSession: true, sessionCapabilities: { list: {} } });
});

test("the agent has the editor's directory, environment, engine and arguments, not the daemon's", async () => {
  const box = createDaemonSandbox();
  await box.cli(["daemon", "start"], { env: { STARTER: "1", SHARED: "daemon" } });
  box.engines.late = { ...box.engine(), env: { PINNED: "engine" } };
  const cwd = box.mkdir("elsewhere");
  const env = { SHARED: "editor", PINNED: "editor" };
  const editor = await Editor.open(box, 1, { engine: "late", cwd, env, args: ["--", "--steering"] });
  const seen = await editor.call("_scripted/process");
  expect(seen.cwd).toBe(cwd);
  expect(seen.argv.at(-1)).toBe("--steering");
  expect(seen.env).toEqual({ PATH: process.env.PATH, HOME: box.home, SHARED: "editor", PINNED: "engine" });
});

test("a terminal's secrets reach the editor and not the journal, and the agent's log reaches stderr", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const sessionId = await editor.create();
  const params = { command: "deploy", env: [{ name: "KEY", value: "hunter2-hunter2" }] };
  const turn = editor.turn(
    sessionId,
    { stderr: "a \x1b[31mlog\n" },
    { request: { method: "terminal/create", params } },
  );
  const request = await editor.got("terminal/create");
  expect(request.params).toEqual({ sessionId, ...params });
  editor.send({ id: request.id, result: { terminalId: "t" } });
  await turn;
  expect(editor.text).toBe('{"result":{"terminalId":"t"}}');
  const stored = paramsOf(parseLines((await box.cli(["frames", sessionId])).stdout), "terminal/create");
  expect(stored).toMatchObject([{ env: [{ value: "[redacted]" }] }]);
  expect(editor.stderr).toBe("a log\n");
});

test("an editor that stops reading loses nothing", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const [sessionId, gate, count] = [await editor.create(), box.gate(), 50_000];
  editor.lines.pause();
  const id = editor.begin(sessionId, { flood: count }, gate.step);
  await gate.reached();
  gate.open();
  editor.lines.resume();
  expect(await editor.response(id)).toBe(editor.seen.at(-1));
  expect(editor.text).toBe(Array.from({ length: count }, (_, index) => `${index} `).join("|"));
  editor.seen.length = 0;
});

test("events that the daemon drops for a frozen endpoint are read from the journal, a question among them", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const [sessionId, gate, host] = [await editor.create(), box.gate(), await box.daemonHost()];
  await host.call("subscribe", { events: [] });
  const chunks = Array.from({ length: 30 }, (_, index) => ({ huge: 2 ** 20 + index }));
  const id = editor.begin(sessionId, gate.step, ...chunks, { permission: {} });
  await gate.reached();
  editor.child.kill("SIGSTOP");
  box.defer(() => editor.child.kill("SIGCONT"));
  gate.open();
  await host.reach(sessionId, "requires_action");
  editor.child.kill("SIGCONT");
  await editor.approve();
  expect((await editor.response(id)).result).toEqual({ stopReason: "end_turn" });
  expect(chunksOf(editor.seen.slice(0, -2)).map(({ length }) => ({ huge: length }))).toEqual(chunks);
});

test("bad lines get errors, and what was piped in is answered before it exits", async () => {
  const box = createDaemonSandbox();
  const line = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const input = [
    line("early", "session/new", {}),
    "{not json",
    "[]",
    `\uFEFF${line("hello", "initialize", { protocolVersion: 1 })}`,
    line("load", "session/load", {}),
    line("list", "session/list", { cwd: 1 }),
    `{"id":"deep","method":"_x","params":${"[".repeat(2000)}${"]".repeat(2000)}}`,
    line("echo", "_scripted/echo", { fine: true }),
  ].join("\r\n");
  const { code, stdout } = await box.cli(["acp", "v1"], { input });
  const outcomes = parseLines(stdout).map(({ id, error }) => `${id} ${error?.code ?? "ok"}`);
  expect(outcomes.sort()).toEqual([
    "deep -32602",
    "early -32600",
    "echo ok",
    "hello ok",
    "list -32602",
    "load -32602",
    "null -32600",
    "null -32700",
  ]);
  expect(code).toBe(0);
  expect(await box.daemon()).toMatchObject({ running: true, agents: 0 });
});

test("an engine that cannot start fails the handshake with the cause, and not as a call to sign in", async () => {
  const box = createDaemonSandbox();
  const error = await failureOf(Editor.open(box, 1, { engine: "nope" }));
  expect(error).toMatchObject({ code: -32603, message: expect.stringMatching(/unknown engine nope.*demo/) });
});

test("a sign-in in a terminal runs the agent itself", async () => {
  const box = createDaemonSandbox();
  const handshake = { protocolVersion: 1, authMethods: [{ type: "terminal", id: "t", name: "T", args: ["--login"] }] };
  const source = `if (process.argv.includes("--login")) { console.log(process.argv.slice(1).join()); process.exit(3); }
    process.stdin.on("data", (line) => console.log(JSON.stringify({ id: JSON.parse(line).id, result: ${JSON.stringify(handshake)} })))`;
  box.engines.locked = { command: process.execPath, args: ["-e", source, "--"] };
  for (const args of [[], ["--", "--own"]]) {
    const [method] = (await Editor.open(box, 1, { engine: "locked", args })).handshake.authMethods;
    const stdout = `${[...args.slice(1), "--login"]}\n`;
    expect(await box.cli(["acp", "locked", ...args, ...method.args])).toMatchObject({ code: 3, stdout });
  }
});

test("Unicode's line separators reach the agent, the editor and a host as escapes", async () => {
  const text = "a\u2028b\\\u2029c";
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 2);
  const host = await box.daemonHost();
  const wires = { editor: "", host: "" };
  editor.child.stdout.on("data", (bytes) => (wires.editor += bytes));
  host.socket.on("data", (bytes) => (wires.host += bytes));
  const sessionId = await editor.create();
  await editor.turn(sessionId, { say: text });
  expect([editor.text, ...chunksOf(await host.journal(sessionId))]).toEqual([text, text]);
  for (const wire of [wires.editor, wires.host, readFileSync(join(box.agentDir, "received.jsonl"), "utf8")]) {
    expect(wire).toContain("a\\u2028b");
    expect(wire).not.toMatch(/[\u2028\u2029]/);
  }
});
