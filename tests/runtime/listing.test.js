import { expect, test } from "vitest";
import { chunk, cost, failure, invalid, refused, sharedRig, toolCall, toolUpdate, waitFor } from "./rig/index.js";

const rig = sharedRig();
const list = (params) => rig.host.call("listSessions", params);
const idsOf = ({ sessions }) => sessions.map(({ sessionId }) => sessionId);

/** So that two sessions never share their time of last activity. */
function nextMillisecond() {
  const now = Date.now();
  return waitFor(() => Date.now() > now);
}

test("listSessions pages through the stored sessions, latest activity first, by state and labels", async () => {
  const agent = await rig.puppet(1, { sessionId: "a" });
  for (const sessionId of ["b", "c", "d"]) {
    await nextMillisecond();
    agent.call("sessionNew");
    await agent.serve("session/new", { sessionId });
    await agent.call("configureSession", { sessionId, labels: { team: "x", name: sessionId } });
  }
  await agent.runTurn();
  await nextMillisecond();
  await agent.tell({ method: "_x", params: { sessionId: "b" } });
  expect(idsOf(await list())).toEqual(["b", "a", "d", "c"]);
  await agent.call("stop");
  const first = await list({ limit: 2 });
  const second = await list({ limit: 2, cursor: first.nextCursor });
  expect([idsOf(first), idsOf(second), second.nextCursor]).toEqual([["b", "a"], ["d", "c"], null]);
  expect(first.sessions[1]).toEqual({
    ...(await rig.host.runState("a")),
    engine: "puppet",
    labels: {},
    firstPrompt: "go",
    usage: (await agent.details()).usage,
    createdAt: expect.any(Number),
    lastSequence: (await agent.journal()).length - 1,
  });
  expect(idsOf(await list({ state: "done" }))).toEqual(["a"]);
  expect(idsOf(await list({ labels: { team: "x", name: "c" } }))).toEqual(["c"]);
  expect(idsOf(await list({ labels: { team: "x" }, state: "done" }))).toEqual([]);
  await agent.call("configureSession", { sessionId: "d", labels: { team: "y" } });
  await agent.call("configureSession", { sessionId: "c", budget: { maxCost: 1 } });
  expect(idsOf(await list({ labels: { team: "x" } }))).toEqual(["b", "c"]);
  await invalid(list({ cursor: "nonsense" }), "cursor");
});

test("each viewer has a count of the turns that ended since its own mark", async () => {
  const agent = await rig.puppet();
  const unread = async (viewer) =>
    (await list({ viewer })).sessions.find((s) => s.sessionId === agent.sessionId).unread;
  await agent.runTurn();
  const { version } = await agent.details();
  await agent.call("markRead", { viewer: "desk", version });
  await agent.runTurn();
  await agent.call("markRead", { viewer: "desk", version });
  expect([await unread("desk"), await unread("phone"), await unread()]).toEqual([1, 2, undefined]);
  await agent.call("markRead", { viewer: "desk" });
  await agent.call("markRead", { viewer: "phone" });
  expect([await unread("desk"), await unread("phone"), await unread("watch")]).toEqual([0, 0, 2]);
});

test.each([1, 2])("getSession on version %i has usage, metrics, commands and options", async (version) => {
  const agent = await rig.puppet(version);
  expect(await agent.details()).toMatchObject({
    protocolVersion: version,
    usage: { tokens: null, cost: null, currency: null, contextUsed: null, contextSize: null },
    commands: [],
    configOptions: [],
  });
  const [commands, configOptions] = [[{ name: "init" }], [{ id: "model", currentValue: "small" }]];
  for (const spent of [1, 3]) {
    const turn = await agent.beginTurn();
    const id = `t${spent}`;
    await agent.tell(
      cost(spent),
      toolCall(id),
      toolUpdate(id, { status: "completed" }),
      toolUpdate(id, { status: "completed" }),
    );
    await turn.finish({ usage: { totalTokens: 10 } });
  }
  const { id } = await agent.prompted();
  await agent.tell(
    toolUpdate("unfinished"),
    { sessionUpdate: "available_commands_update", availableCommands: commands },
    { sessionUpdate: "config_option_update", configOptions },
    failure(id),
  );
  const details = await agent.details();
  expect(details).toMatchObject({
    usage: { tokens: 20, cost: 3, currency: "USD", contextUsed: 10, contextSize: 99 },
    metrics: { turnsStarted: 3, turnsCompleted: 3, toolCallsStarted: 3, toolCallsFinished: 2, errors: 1 },
    commands,
    configOptions,
  });
  expect(details.usage.activeSeconds).toBeGreaterThan(0);
});

test("following from a transcript's lastSequence continues it", async () => {
  const agent = await rig.puppet();
  await agent.runTurn(chunk("a"), chunk("b"));
  const { items, lastSequence } = await agent.call("transcript", { limit: 2 });
  expect(items).toMatchObject([
    { kind: "message", role: "agent", content: [{ text: "ab" }] },
    { kind: "turnEnd", stopReason: "end_turn" },
  ]);
  expect(await agent.call("follow", { afterSequence: lastSequence })).toEqual({ lastSequence });
});

test.each(["getSession", "transcript", "configureSession", "queue", "checkpoint", "recover"])(
  "%s refuses an unknown session",
  (method) => refused(rig.host.call(method, { sessionId: "nobody" }), "unknown_session"),
);
