// Sessions that outlive their editor, or have more than one.
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { chunksOf, failureOf, selected, steps, updatesOf, waitFor } from "../support/index.js";
import { Editor } from "./editor.js";

const READ_FILE = { request: { method: "fs/read_text_file", params: { path: "/a" } } };

test("an editor is not given the handshake of another engine that took over a session", async () => {
  const box = createDaemonSandbox();
  const first = await Editor.open(box, 2);
  const [sessionId, phone] = [await first.create(), await box.daemonHost()];
  await first.turn(sessionId, { say: "one" });
  await first.quit();
  await phone.call("stopSession", { sessionId });
  await phone.call("recover", { sessionId, handoff: true, launch: { engine: "v1" } });
  expect((await Editor.open(box, 2)).handshake.protocolVersion).toBe(2);
});

describe.each([1, 2])("on version %i", (version) => {
  test("the next editor gets history, its response, the open question and the rest, from the same process", async () => {
    const box = createDaemonSandbox();
    const first = await Editor.open(box, version);
    const sessionId = await first.create();
    await first.call("session/set_config_option", { sessionId, configId: "model", value: "large" });
    first.begin(sessionId, { permission: {} }, { say: "before" }, { permission: {} }, { say: "after" });
    await first.approve();
    await first.got("session/request_permission", 1);
    await first.kill();

    const second = await Editor.open(box, version);
    expect((await second.load(sessionId)).configOptions).toMatchObject([{ currentValue: "large" }]);
    await second.approve();
    await second.hears("after");
    const story = second.seen.slice(1).map(({ method = "response", params }) => {
      return (
        params?.update?.content?.text?.replace(/^#steps.*/, "user") ??
        params?.update?.state ??
        params?.update?.sessionUpdate ??
        method
      );
    });
    const [user, asking, running] =
      version === 2 ? ["user_message", ["replay_complete", "requires_action"], ["running"]] : ["user", [], []];
    expect(story.slice(0, story.indexOf("after") + 1)).toEqual([
      ...[user, "permission: allow_once", "before", ...asking, "response", "session/request_permission"],
      ...[...running, "permission: allow_once", "after"],
    ]);
    expect(box.received("initialize")).toHaveLength(1);
  });

  test("a question that someone else answers is withdrawn, and their prompt is shown", async () => {
    const box = createDaemonSandbox();
    const editor = await Editor.open(box, version);
    const [sessionId, phone] = [await editor.create(), await box.daemonHost()];
    const prompt = steps({ permission: {} });
    await phone.call("deliver", { sessionId, prompt, shared: true });
    const { agentId, id } = await phone.event("acpAgentRequest");
    const asked = await editor.got("session/request_permission");
    await phone.call("acpRespond", { agentId, id, result: selected("reject_once"), shared: true });
    expect((await editor.got("$/cancel_request")).params).toEqual({ requestId: asked.id });
    await editor.approve();
    await editor.hears("permission: reject_once");
    expect(JSON.stringify(editor.seen).split("#steps")).toHaveLength(2);
    expect(await editor.turn(sessionId, { say: "on" })).toMatchObject({ stopReason: "end_turn" });
  });

  test("a stored session is reopened by the agent, and its history comes once", async () => {
    const box = createDaemonSandbox();
    const first = await Editor.open(box, version);
    const sessionId = await first.create();
    await first.turn(sessionId, { say: "one" });
    await first.quit();
    await box.cli(["daemon", "stop"]);
    const second = await Editor.open(box, version);
    await second.load(sessionId);
    await second.turn(sessionId, { say: "two" });
    const third = await Editor.open(box, version);
    await third.load(sessionId);
    expect([second.text, third.text]).toEqual(["one|two", "one|two"]);
    expect(await failureOf(third.load("nope"))).toMatchObject({ code: -32002 });
  });
});

test("joining in a flood leaves no gap and repeats nothing", async () => {
  const box = createDaemonSandbox();
  const [first, second] = await Promise.all([Editor.open(box, 1), Editor.open(box, 1)]);
  const [sessionId, count] = [await first.create(), 30_000];
  first.begin(sessionId, { flood: count }, { say: "end" });
  await first.hears("0 ");
  await Promise.all([first.kill(), second.load(sessionId)]);
  await second.hears("end");
  expect(second.text).toBe([...Array.from({ length: count }, (_, index) => `${index} `), "end"].join("|"));
  first.seen.length = second.seen.length = 0;
});

test("on version 1, a prompt waits for the turn that it found, and a cancel ends both", async () => {
  const box = createDaemonSandbox();
  const first = await Editor.open(box, 1);
  const [sessionId, gate] = [await first.create(), box.gate()];
  first.begin(sessionId, gate.step, { say: "old" });
  await gate.reached();
  await first.kill();
  const [second, host] = [await Editor.open(box, 1), await box.daemonHost()];
  const hasQueued = () => waitFor(async () => (await host.runState(sessionId)).queued === 1);
  await second.load(sessionId);
  const turn = second.turn(sessionId, { say: "new" });
  await hasQueued();
  gate.open();
  expect(await turn).toEqual({ stopReason: "end_turn" });
  expect(second.text).toBe("old|new");

  await host.call("deliver", { sessionId, prompt: steps({ say: "theirs" }, { untilCancelled: true }), shared: true });
  await second.hears("theirs");
  const cancelled = second.turn(sessionId, { say: "never" });
  await hasQueued();
  second.send({ method: "session/cancel", params: { sessionId } });
  expect(await cancelled).toEqual({ stopReason: "cancelled" });
  expect(await host.reach(sessionId, "done")).toMatchObject({ queued: 0, lastStopReason: "cancelled" });
  expect(box.received("session/prompt")).toHaveLength(3);
});

test("two editors share a process: questions go to both, and files to the one that prompted", async () => {
  const box = createDaemonSandbox();
  const [one, two] = [await Editor.open(box, 1), await Editor.open(box, 1)];
  const [mine, shared, gate] = [await one.create(), await one.create(), box.gate()];
  const aside = one.turn(mine, gate.step, READ_FILE);
  await two.load(shared);
  const turn = two.turn(shared, { permission: {} }, READ_FILE);
  await two.got("session/request_permission");
  await one.approve();
  await two.got("$/cancel_request");
  two.send({ id: (await two.got("fs/read_text_file")).id, result: { content: "two" } });
  await turn;
  gate.open();
  const request = await one.got("fs/read_text_file");
  expect(request.params.sessionId).toBe(mine);
  one.send({ id: request.id, result: { content: "one" } });
  await aside;
  expect(two.text).toBe('permission: allow_once|{"result":{"content":"two"}}');
  expect(one.text).toBe(`${two.text}|{"result":{"content":"one"}}`);
});

test("with no editor on its session, a request for a file fails and a question waits", async () => {
  const box = createDaemonSandbox();
  const first = await Editor.open(box, 1);
  const [left, other, gate] = [await first.create(), await first.create(), box.gate()];
  first.begin(left, READ_FILE, gate.step, READ_FILE, { permission: {} });
  await first.got("fs/read_text_file");
  await first.quit();
  await gate.reached();
  const [second, host] = [await Editor.open(box, 1), await box.daemonHost()];
  await second.load(other);
  gate.open();
  await host.reach(left, "requires_action");
  expect(second.seen.filter(({ method }) => method)).toEqual([]);
  await second.load(left);
  expect(chunksOf(second.seen)).toEqual([
    expect.stringMatching(/no editor is/),
    expect.stringMatching(/no editor has/),
  ]);
  await second.approve();
  await host.reach(left, "done");
});

test("a subagent's history and question come with its parent's", async () => {
  const box = createDaemonSandbox();
  const first = await Editor.open(box, 1);
  const sessionId = await first.create();
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "child" } };
  const params = { sessionId: "child", toolCall: { toolCallId: "t" }, options: [] };
  first.begin(
    sessionId,
    { update: { sessionUpdate: "subagent_update", sessionId: "child" } },
    { send: { method: "session/update", params: { sessionId: "child", update } } },
    { request: { method: "session/request_permission", params } },
  );
  await first.got("session/request_permission");
  expect(first.text).toBe("child");
  await first.kill();
  const second = await Editor.open(box, 1);
  await second.load(sessionId);
  await second.approve();
  await second.hears("allow_once");
  expect(chunksOf(second.seen)[0]).toBe("child");
  expect(updatesOf(second.seen, "subagent_update")).toHaveLength(1);
});

test("a session on the other version is refused while at work, and reopened once at rest", async () => {
  const box = createDaemonSandbox();
  const first = await Editor.open(box, 2);
  const [sessionId, gate, host] = [await first.create(), box.gate(), await box.daemonHost()];
  first.begin(sessionId, gate.step, { say: "said" });
  await gate.reached();
  await first.quit();
  const second = await Editor.open(box, 1);
  expect((await failureOf(second.load(sessionId))).message).toMatch(/version 2.*version 1.*finished/);
  gate.open();
  await host.reach(sessionId, "done");
  // The scripted agent replays its history as it stored it, whatever the version.
  await second.call("session/resume", { sessionId, ...second.where });
  expect(await second.turn(sessionId, { say: "again" })).toEqual({ stopReason: "end_turn" });
  expect(await box.daemon()).toMatchObject({ agents: 1 });
});

test.each([
  ["withdraw", ({ deliveryId }) => ({ deliveryId })],
  ["cancel", () => ({ queue: "clear" })],
])("an editor's queued prompt ends when another host takes it back by %s", async (method, paramsFor) => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1);
  const [sessionId, phone] = [await editor.create(), await box.daemonHost()];
  await phone.call("deliver", { sessionId, prompt: steps({ say: "busy" }, { untilCancelled: true }), shared: true });
  await editor.hears("busy");
  const turn = editor.turn(sessionId, { say: "mine" });
  const item = await waitFor(async () => (await phone.call("queue", { sessionId })).items[0]);
  const agentId = await phone.call("agentForSession", { sessionId });
  await phone.call(method, { agentId, sessionId, shared: true, ...paramsFor(item) });
  expect(await turn).toEqual({ stopReason: "cancelled" });
});
