import { expect, test } from "vitest";
import { ownRig, refused, textPrompt } from "./rig/index.js";

const prompt = textPrompt("go");

test("quiesce refuses new turns by every route, waits for the running one, and keeps the queue", async () => {
  const rig = await ownRig();
  const agent = await rig.puppet();
  const turn = await agent.beginTurn();
  const waiting = agent.call("prompt", { prompt });
  await agent.call("deliver", { prompt, deliveryId: "kept" });
  const quiesced = rig.host.call("quiesce", { timeoutMs: 60_000 });
  const raw = { method: "session/prompt", params: { sessionId: agent.sessionId, prompt } };
  const calls = [
    agent.call("prompt", { prompt }),
    agent.call("deliver", { prompt, mode: "steer" }),
    agent.call("acpRequest", raw),
  ];
  for (const call of [waiting, ...calls]) await refused(call, "quiescing");
  expect(await Promise.race([quiesced, rig.host.call("ping")])).toBe("pong");
  await turn.finish();
  expect([await quiesced, await rig.host.call("quiesce", { timeoutMs: 0 })]).toEqual([
    { interrupted: [] },
    { interrupted: [] },
  ]);
  expect([await agent.state(), await agent.call("queue")]).toMatchObject(["done", { items: [{ deliveryId: "kept" }] }]);
});

test("at the deadline turns are cancelled and marked interrupted, whether or not their agents comply", async () => {
  const rig = await ownRig();
  const agents = await Promise.all([rig.puppet(2), rig.puppet(1)]);
  const [complying] = await Promise.all(agents.map((agent) => agent.beginTurn()));
  const quiesced = rig.host.call("quiesce", { timeoutMs: 10 });
  await agents[0].next("session/cancel");
  await complying.finish({ stopReason: "cancelled" });
  expect((await quiesced).interrupted.sort()).toEqual(agents.map(({ sessionId }) => sessionId).sort());
  expect(await Promise.all(agents.map((agent) => agent.stopReasons()))).toEqual([["cancelled"], ["interrupted"]]);
  await rig.restart("SIGTERM", ...agents);
  for (const agent of agents)
    expect(await agent.details()).toMatchObject({ state: "requires_action", interruption: "runtime restarted" });
});
