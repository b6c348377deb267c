// Whoever waits gets an answer, and a prompt that its caller saw fail never runs.
import { expect, test } from "vitest";
import { createSandbox, failureOf, steps, textPrompt, waitFor } from "../support/index.js";
import { CallCutter } from "./call-cutter.js";
import { askTheTest, connectClient, remote, saidIn, sidecarSession, spawnClient } from "./setup.js";

async function behindGate(afterGate = [], options = {}) {
  const world = await remote();
  const [session, gate] = [await world.start(options), world.box.gate()];
  const first = session.prompt(steps(gate.step, ...afterGate));
  await gate.reached();
  const second = session.prompt("second");
  await waitFor(async () => (await session.queue()).items.length === 1);
  const queued = async (sessionId = session.sessionId) => (await world.host.call("queue", { sessionId })).items;
  return { ...world, session, gate, first, second, queued };
}

test.each([
  ["the budget", { usage: { cost: 2 } }, { reason: "budget_exceeded" }],
  [
    "a missing sign-in",
    { fail: { code: -32000, message: "Authentication required" } },
    { code: -32000, source: "agent" },
  ],
  ["a usage limit", { fail: { data: { errorKind: "rate_limit" } } }, { data: { heldBecause: "usage_limit" } }],
])("a waiting turn fails on %s", async (_, step, error) => {
  const { session, gate, second, queued } = await behindGate([step]);
  await session.configure({ budget: { maxCost: 1 } });
  gate.open();
  expect(await failureOf(second)).toMatchObject(error);
  expect(await queued()).toEqual([]);
});

test.each([false, true])("a waiting turn fails on another host's quiesce (paused: %s)", async (paused) => {
  const { host, session, second, queued } = await behindGate();
  await session.pause(paused);
  await host.call("quiesce", { timeoutMs: 0 });
  expect(await failureOf(second)).toMatchObject({ reason: "quiescing" });
  expect(await queued()).toEqual([]);
});

test("a waiting turn fails when its client closes", async () => {
  const { client, second, queued } = await behindGate();
  await client.close();
  expect(await failureOf(second)).toMatchObject({ code: -32001 });
  expect(await queued()).toEqual([]);
});

test("a waiting turn ends when another takes its place in a paused queue", async () => {
  const { host, session, gate, first, second } = await behindGate();
  await session.pause();
  gate.open();
  await first;
  const { sessionId } = session;
  host.call("withdraw", { sessionId, deliveryId: second.deliveryId, shared: true });
  await host.call("deliver", { sessionId, prompt: textPrompt("edited"), shared: true });
  expect(await second).toMatchObject({ stopReason: "cancelled" });
});

test.each([true, false])("a waiting turn learns of a handoff that it missed (paused: %s)", async (paused) => {
  const { host, session, second, queued, goDown, comeBack } = await behindGate([], { engine: "amnesiac" });
  await session.pause(paused);
  await goDown();
  await host.call("attachSession", session);
  await host.call("stopSession", session);
  const { sessionId: continuedBy } = await host.call("recover", { sessionId: session.sessionId, handoff: true });
  await waitFor(async () => paused || (await queued(continuedBy)).length === 0);
  await comeBack();
  if (paused) expect(await failureOf(second)).toMatchObject({ reason: "cannot_resume", data: { continuedBy } });
  else expect(await second).toMatchObject({ stopReason: "handoff" });
  expect(await queued(continuedBy)).toEqual([]);
});

test("a waiting turn fails when its session is deleted", async () => {
  const { host, session, second, goDown, comeBack } = await behindGate();
  await goDown();
  await host.call("attachSession", session);
  await host.call("stopSession", session);
  await host.call("deleteSession", session);
  await comeBack();
  expect(await failureOf(second)).toMatchObject({ reason: "unknown_session" });
});

test.each([
  ["a signal", (_, canceller) => canceller.abort(), "cancelled"],
  ["a cancel", (session) => session.cancel(), "cancelled"],
  ["a stop", (session) => session.stop(), "failed"],
  ["a close", (session) => session.close(), "failed"],
])("%s ends a turn that is waking its session", async (_, end, outcome) => {
  const { box, host, start } = await remote();
  const [session, canceller] = [await start({ engine: "slowToWake" }), new AbortController()];
  await session.prompt("first");
  await session.stop();
  const turn = session.prompt("never", canceller).catch(() => ({ stopReason: "failed" }));
  await box.gate("waking").reached();
  await end(session, canceller);
  expect((await turn).stopReason).toBe(outcome);
  box.gate("waking").open();
  if (outcome === "failed") expect(await host.call("agents")).toEqual([]);
  else await session.prompt("fence");
  expect(JSON.stringify(box.received("session/prompt"))).not.toContain("never");
});

test("a cut at each call in turn, before it or before its result, loses no permission request", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["unix"] });
  const relay = await CallCutter.start(box, host.path);
  const client = await connectClient(box, relay.url);
  const session = await client.startSession({ engine: "v1", cwd: box.cwd, onPermission: () => "allow_once" });
  for (const isDelivered of [false, true]) {
    let calls = 0;
    do {
      await client.whenConnected();
      relay.cutAt(++calls, isDelivered);
      expect(await saidIn(session.prompt(steps({ permission: {} })))).toEqual(["permission: allow_once"]);
    } while (relay.hasCut);
    expect(calls).toBeGreaterThan(6);
  }
});

test("a turn whose receipt was lost goes on when someone has taken the agent meanwhile", async () => {
  const { host, proxy, start, comeBack } = await remote();
  const session = await start();
  await session.pause();
  proxy.cutBefore("turnState");
  proxy.isDown = true;
  const said = saidIn(session.prompt("once"));
  await waitFor(() => proxy.cuts === 1);
  await host.call("attachSession", session);
  await comeBack();
  await host.call("pause", { sessionId: session.sessionId, paused: false });
  expect(await said).toEqual(["heard: once"]);
});

const NO_SESSION = { request: { method: "_acme/done", params: { sessionId: null } } };

test("a request with no session id reaches the handler once", async () => {
  const asked = [];
  const { session } = await sidecarSession({ onRequest: ({ method }) => asked.push(method) });
  expect(await saidIn(session.prompt(steps(NO_SESSION, NO_SESSION)))).toEqual(['{"result":1}', '{"result":2}']);
});

test("with no handler, that and an unknown method are refused", async () => {
  const { session } = await sidecarSession({ onPermission: () => null });
  const said = await saidIn(session.prompt(steps(NO_SESSION, { request: { method: "_acme/poll" } })));
  expect(said.map((text) => JSON.parse(text).error.code)).toEqual([-32601, -32601]);
});

test("a request that blocks the start of a session reaches the handler", async () => {
  const box = createSandbox();
  box.engines.asking = box.engine({ on: { "session/new": [NO_SESSION] } });
  const asked = [];
  await (await spawnClient(box)).startSession({ engine: "asking", cwd: box.cwd, onRequest: (one) => asked.push(one) });
  expect(asked).toMatchObject([{ method: "_acme/done", sessionId: "", sequence: -1 }]);
});

test("a request with no session id that came while the link was down is put when it is back", async () => {
  const { box, host, start, goDown, comeBack } = await remote();
  const [session, gate] = [await start({ onRequest: () => "here" }), box.gate()];
  const said = saidIn(session.prompt(steps(gate.step, NO_SESSION)));
  await gate.reached();
  await goDown();
  gate.open();
  await host.event("acpAgentRequest");
  await comeBack();
  expect(await said).toEqual(['{"result":"here"}']);
});

/** A stopped session whose agent's `initialize` takes these steps, at every start. */
async function stoppedSession(box, onHandshake, options) {
  box.engines.slow = box.engine({ on: { initialize: onHandshake } });
  const client = await spawnClient(box);
  const session = await client.startSession({ engine: "slow", cwd: box.cwd, ...options });
  await session.prompt("first");
  await session.stop();
  return { client, session };
}

test("a request during a wake's handshake reaches the handler", async () => {
  const asked = [];
  const onRequest = ({ method }) => asked.push(method) && {};
  const { session } = await stoppedSession(createSandbox(), [{ request: { method: "_trust" } }], { onRequest });
  expect([(await session.prompt("second")).stopReason, asked]).toEqual(["end_turn", ["_trust", "_trust"]]);
});

test("closing a session stops the wake that an aborted prompt began", async () => {
  const { handler, nth } = askTheTest();
  nth(0).then(({ answer }) => answer({}));
  const { client, session } = await stoppedSession(createSandbox(), [{ request: { method: "_trust" } }], {
    onRequest: handler,
  });
  const aborter = new AbortController();
  const turn = session.prompt("second", { signal: aborter.signal });
  await nth(1);
  aborter.abort();
  await turn;
  await session.close();
  expect(await client.call("agents")).toEqual([]);
});

test("of two sessions that wake at once, each handler gets its own agent's request", async () => {
  const box = createSandbox();
  box.engines.asking = box.engine({ on: { initialize: [{ request: { method: "_trust" } }] } });
  const [client, asked] = [await spawnClient(box), []];
  const start = async (engine) => {
    const session = await client.startSession({ engine, cwd: box.cwd, onRequest: () => asked.push(engine) && {} });
    await session.prompt("first");
    await session.stop();
    return session;
  };
  const sessions = [await start("v1"), await start("asking")];
  await Promise.all(sessions.map((session) => session.prompt("second")));
  expect(asked).toEqual(["asking", "asking"]);
});
