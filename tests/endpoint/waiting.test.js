// Whoever waits gets an answer: behind another host's turn, during a wake, and when two editors act at once.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { steps, updatesOf, waitFor } from "../support/index.js";
import { Editor, openOnKeeper } from "./editor.js";

/** The editor's prompt waits behind a phone's turn, which waits at a gate. */
async function behindPhone(...afterGate) {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const [sessionId, host, gate] = [await editor.create(), await box.daemonHost(), box.gate()];
  const phone = (method, params) => host.call(method, { sessionId, ...params });
  await phone("deliver", { prompt: steps({ say: "busy" }, gate.step, ...afterGate), shared: true });
  await editor.hears("busy");
  const turn = editor.turn(sessionId, { say: "mine" });
  await waitFor(async () => (await phone("queue")).items[0]);
  await phone("attachSession");
  return { editor, host, phone, gate, turn, sessionId };
}

test.each([
  ["the budget", [{ usage: { cost: 2 } }], { code: -32603, data: { reason: "budget_exceeded" } }],
  ["a missing sign-in", [{ fail: { code: -32000, message: "Authentication required" } }], { code: -32000 }],
  ["the agent's death", [{ exit: 1 }], { code: -32603, data: { reason: "agent_exited" } }],
])("a waiting prompt fails on %s, and is withdrawn", async (_, afterGate, error) => {
  const { phone, gate, turn } = await behindPhone(...afterGate);
  await phone("configureSession", { budget: { maxCost: 1 } });
  gate.open();
  expect(await turn).toMatchObject({ error });
  expect((await phone("queue")).items).toEqual([]);
});

test("a waiting prompt fails on a quiesce", async () => {
  const { host, phone, gate, turn } = await behindPhone();
  const quiesced = host.call("quiesce", { timeoutMs: 60_000 });
  await host.call("ping");
  gate.open();
  await quiesced;
  expect(await turn).toMatchObject({ error: { code: -32603, data: { reason: "quiescing" } } });
  expect((await phone("queue")).items).toEqual([]);
});

test("a pause keeps a waiting prompt, and says so, but not a prompt to a session at rest", async () => {
  const { editor, phone, gate, turn, sessionId } = await behindPhone();
  await phone("pause", { paused: true });
  gate.open();
  await editor.hears("has paused");
  await phone("pause", { paused: false });
  expect(await turn).toEqual({ stopReason: "end_turn" });
  await phone("pause", { paused: true });
  expect(await editor.turn(sessionId)).toEqual({ stopReason: "end_turn" });
});

test("a question is asked again when a prompt has to wait for it", async () => {
  const { editor, gate, turn, sessionId } = await behindPhone({ permission: {} });
  editor.send({ method: "$/cancel_request", params: { requestId: 2 } });
  expect(await turn).toEqual({ stopReason: "cancelled" });
  gate.open();
  const { id: requestId } = await editor.got("session/request_permission");
  const next = editor.turn(sessionId, { say: "next" });
  await editor.approve(1);
  await next;
  expect(await editor.got("$/cancel_request")).toMatchObject({ params: { requestId } });
  expect(editor.text).toBe("busy|permission: allow_once|next");
});

describe.each([1, 2])("on version %i", (version) => {
  test("a cancel and a close do not wait for a wake", async () => {
    const box = createDaemonSandbox();
    const waking = box.gate("waking");
    box.engines.slow = box.engine({ protocol: version, on: { "session/resume": [waking.step] } });
    const editor = await Editor.open(box, version, { engine: "slow" });
    const sessionId = await editor.create();
    await editor.turn(sessionId, { exit: 1 });
    const cancelled = version === 1 ? { stopReason: "cancelled" } : { error: { code: -32800 } };
    const first = editor.turn(sessionId, { say: "never" });
    await waking.reached();
    editor.send({ method: "session/cancel", params: { sessionId } });
    expect(await first).toMatchObject(cancelled);
    const second = editor.turn(sessionId, { say: "never" });
    await editor.call("session/close", { sessionId });
    expect(await second).toMatchObject(cancelled);
    expect(await box.daemon()).toMatchObject({ agents: 0 });
    expect(box.received("session/prompt")).toHaveLength(1);
  });

  test("two editors that load, prompt and revive in the same moment both succeed", async () => {
    const box = createDaemonSandbox();
    const maker = await Editor.open(box, version);
    const ids = [await maker.create(), await maker.create()];
    for (const sessionId of ids) await maker.turn(sessionId, { say: "old" });
    await maker.turn(ids[0], { exit: 1 });
    const both = [await Editor.open(box, version), await Editor.open(box, version)];
    const together = (act) => Promise.all(both.map(act));
    await together((editor) => editor.create());

    await together((editor) => editor.load(ids[0]));
    expect(both.map(({ text }) => text)).toEqual(["old", "old"]);
    const set = (editor) =>
      editor.call("session/set_config_option", { sessionId: ids[0], configId: "model", value: "large" });
    for (let round = 0; round < 20; round++) await together(set);
    await both[0].turn(ids[0], { exit: 1 });
    await together(set);
    // On version 2 a second prompt in a turn is the agent's business, and the scripted one refuses it.
    if (version === 2) await both[1].load(ids[1]);
    for (let round = 0; round < 10; round++) {
      const ends = await together((editor, index) => editor.turn(ids[version === 2 ? index : 0]));
      expect(ends).toMatchObject([{ stopReason: "end_turn" }, { stopReason: "end_turn" }]);
    }
  });
});

test("a request of an unknown method in a session that no editor has open is refused", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const [sessionId, host] = [await editor.create(), await box.daemonHost()];
  await editor.turn(sessionId);
  const agentId = await host.call("agentForSession", { sessionId });
  await host.call("attachAgent", { agentId });
  const other = await host.call("sessionNew", { agentId, cwd: box.cwd });
  await editor.call("_scripted/echo", {});
  await host.call("deliver", { ...other, prompt: steps({ request: { method: "_poll" } }), shared: true });
  await host.reach(other.sessionId, "done");
  expect(box.received().at(-1).error.message).toMatch(/_poll cannot be served/);
});

test("a question of a subagent that was never announced is put in its parent's session", async () => {
  const editor = await Editor.open(createDaemonSandbox(), 1);
  const sessionId = await editor.create();
  const options = [{ optionId: "allow_once", name: "Yes", kind: "allow_once" }];
  const params = { sessionId: "unheard-of", toolCall: { toolCallId: "t" }, options };
  const turn = editor.turn(sessionId, { request: { method: "session/request_permission", params } });
  expect((await editor.got("session/request_permission")).params).toEqual({ ...params, sessionId });
  await editor.approve();
  expect(await turn).toEqual({ stopReason: "end_turn" });
});

test("a version 2 prompt that its agent refuses during a phone's turn runs after that turn", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 2);
  const [sessionId, host, gate] = [await editor.create(), await box.daemonHost(), box.gate()];
  await host.call("deliver", { sessionId, prompt: steps(gate.step), shared: true });
  await gate.reached();
  editor.begin(sessionId, { say: "first" });
  await waitFor(async () => (await host.call("queue", { sessionId })).items[0]);
  const id = editor.begin(sessionId, { say: "mine" });
  await waitFor(async () => (await host.call("queue", { sessionId })).items[1]);
  gate.open();
  expect(await editor.response(id)).toHaveProperty("result");
  await editor.hears("mine");
});

test("requests to an agent that is being stopped go to the next", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 2);
  const [sessionId, host] = [await editor.create(), await box.daemonHost()];
  await editor.turn(sessionId, { ignoreSignals: true });
  await host.call("attachSession", { sessionId });
  host.call("stopSession", { sessionId });
  await host.call("ping");
  const [turn, fresh] = await Promise.all([editor.turn(sessionId, { say: "again" }), editor.create()]);
  expect([turn.stopReason, typeof fresh]).toEqual(["end_turn", "string"]);
});

test("a load behind one that hangs can be cancelled, and goes on once the idle stop has ended that", async () => {
  const box = createDaemonSandbox();
  const first = await openOnKeeper(box, { args: ["--idle-seconds", "1"] });
  const [sessionId, host] = [await first.create(), await box.daemonHost()];
  await first.ask(sessionId);
  await first.crash(sessionId);
  writeFileSync(join(box.cwd, "hangs"), "session/load");
  first.request("session/load", { sessionId, ...first.where });
  await waitFor(() => host.call("agentForSession", { sessionId }));
  const second = await openOnKeeper(box);
  const requestId = second.request("session/load", { sessionId, ...second.where });
  await second.call("session/list", {});
  second.send({ method: "$/cancel_request", params: { requestId } });
  expect(await second.response(requestId)).toMatchObject({ error: { code: -32800 } });
  rmSync(join(box.cwd, "hangs"));
  await first.kill();
  await second.load(sessionId);
  expect(await second.ask(sessionId)).toMatchObject({ model: "small" });
});

test("an editor that joins is shown the history that came after a load's response", async () => {
  const box = createDaemonSandbox();
  writeFileSync(join(box.cwd, "late"), "session/load");
  const first = await openOnKeeper(box);
  await first.load("from-elsewhere");
  await first.hears("long ago");
  const second = await openOnKeeper(box);
  await second.load("from-elsewhere");
  expect(second.text).toBe("long ago");
});

test("a turn that an agent reports in a session that a host has closed is not left running", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 2);
  const [sessionId, host] = [await editor.create(), await box.daemonHost()];
  await editor.turn(sessionId, { say: "a" });
  const { agentId } = await host.call("attachSession", { sessionId });
  await host.call("acpRequest", { agentId, method: "session/close", params: { sessionId } });
  const send = (update) => ({ send: { jsonrpc: "2.0", method: "session/update", params: { sessionId, update } } });
  const late = { sessionUpdate: "agent_message_chunk", messageId: "late", content: { type: "text", text: "late" } };
  const params = { steps: [send({ sessionUpdate: "state_update", state: "running" }), send(late)] };
  await host.call("acpRequest", { agentId, method: "_scripted/run", params });
  await editor.hears("late");
  expect(updatesOf(editor.seen, "state_update").at(-1).state).toBe("idle");
});
