import { expect, test } from "vitest";
import { chunksOf, failure, notesOf, refused, sharedRig, steps, textPrompt, textsOf } from "./rig/index.js";

const rig = sharedRig();
const recover = ({ sessionId }, params) => rig.host.call("recover", { sessionId, ...params });
const details = (session) => rig.host.call("getSession", session);
const said = async ({ sessionId }) => chunksOf(await rig.host.journal(sessionId));
const agentIds = async () => (await rig.host.call("agents")).map(({ agentId }) => agentId);

/** A session whose agent died in its second turn, with one delivery waiting. */
async function crashed(engine, options) {
  const session = await rig.host.startSession(engine, options);
  await rig.host.call("prompt", { ...session, prompt: textPrompt("the word is quince") });
  const last = rig.host.prompt(session, { exit: 1 });
  await rig.host.call("deliver", { ...session, prompt: textPrompt("waiting"), deliveryId: "waiting" });
  await refused(last, "agent_exited");
  return session;
}

test.each(["v1", "v2"])("%s comes back under its id, with its launch, mode and options", async (engine) => {
  const session = await rig.host.startSession(engine, { launch: { env: { ACCOUNT: "work" } } });
  const { sessionId, agentId } = session;
  const set = (method, params) => rig.host.call("acpRequest", { agentId, method, params: { sessionId, ...params } });
  await set("session/set_mode", { modeId: "code" });
  await set("session/set_config_option", { configId: "model", value: "large" });
  await rig.host.prompt(session, { exit: 1 }).catch(() => {});
  const { lastSequence } = await details(session);
  expect(await rig.host.call("checkpoint", session)).toEqual({
    sessionId,
    engine,
    cwd: rig.box.cwd,
    lastSequence,
    guarantee: "native",
  });
  const [first, second] = await Promise.all([recover(session, { owner: "w2" }), recover(session, { owner: "w2" })]);
  expect([first, second.agentId]).toEqual([{ mode: "native", agentId, sessionId, note: expect.any(String) }, agentId]);
  expect(await details(session)).toMatchObject({ state: "idle", interruption: null, owner: "stdio:w2" });
  expect(await recover(session)).toMatchObject({ mode: "live", agentId, sessionId });
  await rig.host.prompt(session, { saySettings: true }, { sayEnv: "ACCOUNT" });
  expect(await said(session)).toEqual(["code large", "work"]);
  expect(notesOf(await rig.host.journal(sessionId), "recovered")).toEqual([
    { sessionId, mode: "native", note: first.note },
  ]);
});

test("recover takes another id when the last is in use, and refuses one that is asked for", async () => {
  const session = await crashed("v1");
  await rig.host.call("start", { agentId: session.agentId, launch: { engine: "v1" } });
  await refused(recover(session, { agentId: session.agentId }), "agent_running");
  expect((await recover(session, { launch: { model: "large" } })).agentId).not.toBe(session.agentId);
  await rig.host.reach(session.sessionId, "done");
  expect((await said(session)).at(-1)).toBe("heard: waiting");
});

test("deliveries to a session with no agent wake it once, and keep their order", async () => {
  const session = await crashed("v2");
  const deliver = (text) => rig.host.call("deliver", { ...session, prompt: textPrompt(text), deliveryId: text });
  expect((await Promise.all(["a", "a", "b"].map(deliver))).map(({ duplicate }) => duplicate)).toEqual([
    undefined,
    true,
    undefined,
  ]);
  await rig.host.reach(session.sessionId, "done");
  expect((await said(session)).slice(1)).toEqual(["heard: waiting", "heard: a", "heard: b"]);
});

test("a recovery that fails leaves the session and its queue as they were, and no process", async () => {
  const session = await crashed("amnesiac");
  const snapshot = async () => [await details(session), await rig.host.call("queue", session), await agentIds()];
  const before = await snapshot();
  expect((await rig.host.call("checkpoint", session)).guarantee).toBe("handoff");
  await refused(recover(session), "cannot_resume");
  await refused(rig.host.call("deliver", { ...session, prompt: textPrompt("lost") }), "cannot_resume");
  await refused(recover(session, { handoff: true, launch: { engine: "typo" } }), "unknown_engine");
  expect(await snapshot()).toEqual(before);
});

test("an agent that refuses to resume and to load is stopped again", async () => {
  const agent = await rig.puppet();
  await agent.runTurn();
  await agent.die();
  const recovery = recover(agent);
  agent.write(failure((await agent.next("session/resume")).id, -32002));
  agent.write(failure((await agent.next("session/load")).id, -32002));
  await refused(recovery, "cannot_resume");
  expect(await agent.details()).toMatchObject({ state: "done", agentId: null });
  expect(await agentIds()).not.toContain(agent.agentId);
});

test.each([
  ["amnesiac", undefined],
  ["v1", { engine: "v2" }],
])("a handoff from %s tells the story once, and moves the queue and settings", async (engine, launch) => {
  const old = await crashed(engine);
  const settings = { labels: { a: "b" }, budget: { maxCost: 5 }, permissions: { allow: [{ kind: "read" }] } };
  await rig.host.call("configureSession", { ...old, ...settings });
  const next = await recover(old, { handoff: true, launch });
  expect([next.mode, next.sessionId === old.sessionId]).toEqual(["handoff", false]);
  await rig.host.call("prompt", { ...next, prompt: textPrompt("then") });
  expect(await said(next)).toEqual([expect.stringMatching(/quince.*\+ waiting$/s), "heard: then"]);
  expect(await details(next)).toMatchObject({
    ...settings,
    continues: old.sessionId,
    cwd: rig.box.cwd,
    engine: launch?.engine ?? engine,
  });
  expect(await details(old)).toMatchObject({
    state: "idle",
    interruption: null,
    continuedBy: next.sessionId,
    queued: 0,
    engine,
  });
  const retry = { sessionId: next.sessionId, prompt: textPrompt("waiting"), deliveryId: "waiting" };
  expect(await rig.host.call("deliver", retry)).toMatchObject({ duplicate: true, turnState: "ended" });
});

test("handoff: true still resumes natively where that works", async () => {
  const session = await crashed("v1");
  expect(await recover(session, { handoff: true })).toMatchObject({ mode: "native", sessionId: session.sessionId });
});

test("a delivery that arrives during a handoff is told where to go, and not left in the old session", async () => {
  const old = await crashed("amnesiac");
  const next = recover(old, { handoff: true });
  const { message } = await refused(rig.host.call("deliver", { ...old, prompt: textPrompt("late") }), "cannot_resume");
  expect(message).toContain((await next).sessionId);
  expect((await rig.host.call("queue", old)).items).toEqual([]);
});

test("a handoff that is asked for during a recovery that fails is tried all the same", async () => {
  const session = await crashed("amnesiac");
  const [native, handoff] = [recover(session), recover(session, { handoff: true })];
  await refused(native, "cannot_resume");
  expect(await handoff).toMatchObject({ mode: "handoff" });
});

test("a handoff gives way to a host that has opened the session meanwhile", async () => {
  const first = await rig.puppet();
  await first.die();
  const recovery = recover(first, { handoff: true });
  const { id } = await first.next("session/new");
  const agent = await rig.successor(first);
  agent.call("sessionLoad");
  const turn = agent.call("prompt", { prompt: textPrompt("go") });
  await agent.serve("session/load", {});
  first.write({ id, result: { sessionId: "unwanted" } });
  await refused(recovery, "session_elsewhere");
  await (await agent.nextTurn()).finish();
  expect(await turn).toMatchObject({ stopReason: "end_turn" });
});

test("a session never prompted is opened anew, with nothing to tell", async () => {
  const agent = await rig.puppet();
  await agent.die();
  const recovery = recover(agent);
  agent.write(failure((await agent.next("session/resume")).id, -32002));
  agent.write(failure((await agent.next("session/load")).id, -32002));
  agent.sessionId = "anew";
  await agent.serve("session/new", { sessionId: "anew" });
  expect(await recovery).toMatchObject({ mode: "handoff", sessionId: "anew" });
  expect(textsOf(await agent.prompted())).toEqual(["go"]);
});

test("an agent that keeps crashing is not woken by deliveries, only by recover", async () => {
  const session = await rig.host.startSession();
  const crash = () => rig.host.call("deliver", { ...session, prompt: steps({ exit: 1 }) });
  for (let count = 0; count < 3; count++) {
    await crash();
    await rig.host.reach(session.sessionId, "requires_action");
  }
  await refused(crash(), "crash_loop");
  expect(await recover(session)).toMatchObject({ mode: "native" });
});
