// What each thing that happens to a session writes to the change log.
import { describe, expect, test } from "vitest";
import {
  chunk,
  cost,
  elicitation,
  messageOf,
  ownRig,
  question,
  sharedRig,
  state,
  textPrompt,
  toolCall,
  updateFor,
  withdrawal,
} from "./rig/index.js";

const rig = sharedRig();

async function changesOf({ host, sessionId }, ...kinds) {
  const { changes } = await host.call("changes", { kinds: kinds.length > 0 ? kinds : undefined });
  return changes.filter((change) => change.sessionId === sessionId);
}

/** The changes of the puppet's session that `work` causes. */
async function causedBy(agent, work) {
  const before = (await changesOf(agent)).length;
  await work();
  return (await changesOf(agent)).slice(before);
}

const deliver = (agent, deliveryId, params) =>
  agent.call("deliver", { deliveryId, prompt: textPrompt("go"), ...params });
const movesOf = (changes) =>
  changes.map((move) => [move.deliveryId, move.turnState, move.stopReason ?? []].flat().join(" "));

describe.each([1, 2])("on ACP %i", (version) => {
  test("a turn with an approval is told in order, each change with who caused it", async () => {
    const agent = await rig.puppet(version);
    const turn = await agent.beginTurn();
    await agent.tell(chunk("Hello"), toolCall("t", { title: "Remove build" }), question(7));
    const phone = await rig.connect();
    const result = { outcome: { outcome: "selected", optionId: "allow_once" } };
    await phone.call("acpRespond", { ...agent.session, id: 7, result, shared: true, owner: "ann" });
    await turn.finish({ usage: { totalTokens: 12 } });
    await agent.call("markRead", { viewer: "phone" });

    const all = await changesOf(agent);
    const frames = (await agent.journal()).map((frame) => messageOf(frame).method);
    const [sequence, options] = [frames.indexOf("session/request_permission"), question(7).params.options];
    expect(all.filter(({ kind }) => kind !== "stateChanged")).toMatchObject([
      { kind: "sessionCreated", by: "stdio", engine: "puppet", cwd: rig.host.cwd, parentSessionId: null, labels: {} },
      { kind: "turnStarted", by: "stdio", turn: 1, sequence: frames.indexOf("session/prompt"), deliveryId: null },
      { kind: "requestOpened", by: "agent", sequence, title: "Remove build", options },
      {
        kind: "requestClosed",
        by: expect.stringMatching(/^local-.*:ann$/),
        sequence,
        cause: "answered",
        optionId: "allow_once",
      },
      {
        kind: "turnEnded",
        by: "agent",
        turn: 1,
        sequence: frames.indexOf("_runtime/turnEnded"),
        error: null,
        usage: { tokens: 12, cost: null },
      },
      { kind: "read", by: "stdio", viewer: "phone" },
    ]);
    expect(all.filter(({ kind }) => kind === "stateChanged").map(({ attention }) => attention)).toEqual([
      null,
      "request",
      null,
      "unread",
      null,
    ]);
  });

  test("a failed turn gives its cause, with what the error's data adds", async () => {
    const agent = await rig.puppet(version);
    const error = { code: -32603, message: "Internal error", data: { details: "the quota is spent" } };
    const { id } = await agent.beginTurn();
    await agent.tell(version === 1 ? { id, error } : state("idle", { stopReason: "error", error }));
    expect(await changesOf(agent, "turnEnded")).toMatchObject([
      { stopReason: "error", error: "Internal error: the quota is spent" },
    ]);
  });

  test("a replay causes no change but that of the agent", async () => {
    const former = await rig.puppet(version);
    await former.runTurn(chunk("once"));
    await former.call("stop");
    const agent = await rig.successor(former);
    const caused = await causedBy(agent, async () => {
      const loaded = agent.call("sessionLoad");
      const history = [state("running"), chunk("once"), toolCall("t"), cost(9), state("idle"), chunk("more")];
      await agent.serve(version === 1 ? "session/load" : "session/resume", {}, ...history);
      await loaded;
    });
    expect(caused).toMatchObject([{ kind: "sessionUpdated", fields: ["agent"] }]);
  });
});

test("each turn has its own usage, and the turns add up to the session's", async () => {
  const agent = await rig.puppet();
  await agent.runTurn(cost(0.1));
  await agent.tell(cost(0.15));
  await agent.runTurn(cost(0.3));
  await agent.runTurn();
  const usages = (await changesOf(agent, "turnEnded")).map(({ usage }) => usage);
  expect(usages).toMatchObject([0.1, 0.2, 0].map((amount) => ({ cost: amount, currency: "USD", tokens: null })));
  const seconds = usages.reduce((sum, { activeSeconds }) => sum + activeSeconds, 0);
  expect(seconds).toBeCloseTo((await agent.details()).usage.activeSeconds, 6);
});

test("every way in which a question closes is logged once, and one that needs nobody not at all", async () => {
  const agent = await rig.puppet();
  await agent.call("configureSession", { permissions: { allow: [{ kind: "read" }] } });
  await agent.beginTurn();
  const read = question(1, { toolCall: { toolCallId: "r", kind: "read" } });
  await agent.tell(read, { id: 2, method: "fs/read_text_file" }, question(3), withdrawal(3), elicitation(4));
  await agent.call("cancel");
  await agent.tell(question(5));
  await agent.die();
  const other = await rig.puppet();
  await other.tell(question(6));
  await other.die();
  const kinds = ["requestOpened", "requestClosed"];
  expect([...(await changesOf(agent, ...kinds)), ...(await changesOf(other, ...kinds))]).toMatchObject([
    { method: "session/request_permission", title: null },
    { cause: "withdrawn", by: "agent", optionId: null },
    { method: "elicitation/create", title: "Which?", options: null },
    { cause: "answered", by: "stdio", optionId: null },
    { method: "session/request_permission" },
    { cause: "abandoned", by: "agent" },
  ]);
});

test("each move of a delivery is logged, and its turn is started by whoever delivered it", async () => {
  const agent = await rig.puppet(2);
  const turn = await agent.beginTurn();
  await deliver(agent, "note", { mode: "passive" });
  await deliver(agent, "next", { owner: "left", shared: true });
  await deliver(agent, "gone");
  await agent.call("withdraw", { deliveryId: "gone" });
  await deliver(agent, "gone");
  await deliver(agent, "steer", { mode: "steer" });
  await agent.serve("_session/steering", {});
  await turn.finish();
  await (await agent.nextTurn()).finish();
  expect(movesOf(await changesOf(agent, "delivery"))).toEqual([
    "note none",
    "next queued",
    "gone queued",
    "gone ended withdrawn",
    "steer steered",
    "steer ended end_turn",
    "next started",
    "next ended end_turn",
    "note ended end_turn",
  ]);
  expect((await changesOf(agent, "turnStarted"))[1]).toMatchObject({ turn: 2, deliveryId: "next", by: "stdio:left" });
});

test("a handoff ends the queue in one session and stores it in the other", async () => {
  const session = await rig.host.startSession("amnesiac");
  await rig.host.prompt(session, { usage: { cost: 2 } });
  await rig.host.call("pause", { ...session, paused: true });
  await rig.host.call("deliver", { ...session, deliveryId: "d", prompt: textPrompt("later") });
  await rig.host.call("stop", session);
  const successor = await rig.host.call("recover", { sessionId: session.sessionId, handoff: true });
  const [before, after] = [session, successor].map(({ sessionId }) => ({ host: rig.host, sessionId }));
  expect(movesOf(await changesOf(before, "delivery"))).toEqual(["d queued", "d ended handoff"]);
  expect(await changesOf(after, "sessionCreated")).toMatchObject([{ by: "stdio" }]);
  await rig.host.call("pause", { ...successor, paused: false });
  await rig.host.reach(successor.sessionId, "done");
  expect(movesOf(await changesOf(after, "delivery"))).toEqual(["d queued", "d started", "d ended end_turn"]);
  expect(await changesOf(after, "turnEnded")).toMatchObject([{ turn: 1, usage: { cost: 0 } }]);
});

test("an update names what changed, and a call that changes nothing logs nothing", async () => {
  const agent = await rig.puppet();
  const configOptions = [{ id: "model", currentValue: "large" }];
  const calls = {
    title: () => agent.call("setSessionTitle", { title: "Mine" }),
    labels: () => agent.call("configureSession", { labels: { a: "1", b: "2" } }),
    settings: () => agent.call("configureSession", { budget: { maxCost: 1 } }),
    paused: () => agent.call("pause", { paused: true }),
    options: () => agent.tell({ sessionUpdate: "config_option_update", configOptions }),
    owner: () => agent.call("attachSession", { owner: "right" }),
    agent: () => agent.call("stopSession"),
  };
  for (const [field, call] of Object.entries(calls)) {
    expect(await causedBy(agent, call), field).toMatchObject([{ kind: "sessionUpdated", fields: [field] }]);
    expect(await causedBy(agent, call), field).toEqual([]);
  }
  expect(await causedBy(agent, () => agent.call("configureSession", { labels: { b: "2", a: "1" } }))).toEqual([]);
  expect(await causedBy(agent, () => agent.call("markRead", { viewer: "nothing to read" }))).toEqual([]);
});

test("a subagent's changes carry the labels that its top-level session has at that moment", async () => {
  const agent = await rig.puppet(2);
  const child = { host: rig.host, sessionId: `child of ${agent.sessionId}` };
  const grandchild = { host: rig.host, sessionId: `grand${child.sessionId}` };
  const announce = ({ sessionId }) => ({ sessionUpdate: "subagent_update", sessionId, state: { state: "running" } });
  await agent.call("configureSession", { labels: { team: "a" } });
  await agent.tell(announce(child), updateFor(child.sessionId, announce(grandchild)));
  await agent.call("configureSession", { labels: { team: "b" } });
  await agent.call("stop");
  for (const { sessionId } of [agent, child, grandchild]) await rig.host.call("deleteSession", { sessionId });
  expect(await changesOf(grandchild, "sessionCreated", "turnStarted", "turnEnded", "sessionDeleted")).toMatchObject([
    { labels: { team: "a" }, by: "agent", parentSessionId: child.sessionId },
    { labels: { team: "a" }, turn: 1, sequence: 0 },
    { labels: { team: "b" }, stopReason: "interrupted", by: "stdio", error: null },
    { labels: { team: "b" }, by: "stdio" },
  ]);
});

test("what an agent does before it has named the session follows sessionCreated, or is never logged", async () => {
  const agent = await rig.bare(2);
  const phantom = { host: rig.host, sessionId: `phantom of ${agent.sessionId}` };
  const opened = agent.call("sessionNew");
  const early = [state("running"), question(1), updateFor(phantom.sessionId, state("running"))];
  await agent.serve("session/new", { sessionId: agent.sessionId }, ...early);
  await opened;
  expect(await changesOf(agent)).toMatchObject([
    { kind: "sessionCreated" },
    { kind: "turnStarted", by: "agent" },
    { kind: "requestOpened" },
    { kind: "stateChanged", state: "running", attention: "request" },
  ]);
  expect(await changesOf(phantom)).toEqual([]);
});

test("work that the agent finishes while a prompt is on its way is a turn with a number of its own", async () => {
  const agent = await rig.puppet(2);
  await deliver(agent, "d");
  const prompt = await agent.next("session/prompt");
  await agent.tell(state("running"), state("idle"));
  await (await agent.work(prompt)).finish();
  const turns = await changesOf(agent, "turnStarted", "turnEnded");
  expect(turns.map(({ kind, turn, deliveryId }) => `${kind} ${turn} ${deliveryId}`)).toEqual([
    "turnStarted 1 d",
    "turnStarted 2 null",
    "turnEnded 2 null",
    "turnEnded 1 d",
  ]);
});

test("a death and a restart are told as causes, without the agent's stderr", async () => {
  const own = await ownRig();
  const dying = await own.host.startSession();
  await own.host.prompt(dying, { stderr: "private\n" }, { exit: 3 }).catch(() => {});
  const agent = await own.puppet();
  await agent.beginTurn();
  await agent.tell(question(1));
  const host = await own.restart("SIGKILL");
  expect((await host.call("changes", { kinds: ["turnEnded", "requestClosed"] })).changes).toMatchObject([
    { stopReason: "interrupted", by: "agent", error: "agent exited with code 3" },
    { cause: "abandoned", by: "runtime" },
    { stopReason: "interrupted", by: "runtime", error: "runtime restarted" },
  ]);
});

test("deleting a session erases its text and keeps its figures, also when its id comes back", async () => {
  const agent = await rig.puppet();
  await agent.call("configureSession", { labels: { team: "a" } });
  await agent.runTurn(chunk("private"), cost(2), question(1, { title: "private" }), withdrawal(1));
  await agent.call("stop");
  const before = await changesOf(agent);
  await agent.call("deleteSession");
  await rig.puppet(1, { sessionId: agent.sessionId });
  const text = ["cwd", "title", "output", "error", "options"];
  const erased = (change) => ({
    ...change,
    ...Object.fromEntries(text.filter((field) => field in change).map((field) => [field, null])),
  });
  const after = await changesOf(agent);
  expect(JSON.stringify(before)).toContain("private");
  expect(after.slice(0, before.length)).toEqual(before.map(erased));
  expect(after.slice(before.length, before.length + 2)).toMatchObject([
    { kind: "sessionDeleted", labels: { team: "a" } },
    { kind: "sessionCreated", labels: {}, cwd: rig.host.cwd },
  ]);
});
