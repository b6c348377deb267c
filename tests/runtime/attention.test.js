import { expect, test } from "vitest";
import { cost, failure, ownRig, question, sharedRig, textPrompt } from "./rig/index.js";

const rig = sharedRig();
const deliver = (agent, params) => agent.call("deliver", { prompt: textPrompt("later"), ...params });

/** Every place that shows a session's attention agrees on it. */
async function expectAttention({ host, sessionId }, attention, state, heldBecause = null) {
  expect(await host.call("getSession", { sessionId })).toMatchObject({ attention, state });
  expect(await host.call("queue", { sessionId })).toMatchObject({ heldBecause });
  if (attention) expect(await host.runState(sessionId)).toMatchObject({ attention });
  for (const other of ["request", "interrupted", "held", "failed", "unread"]) {
    const { sessions } = await host.call("listSessions", { attention: other });
    expect(
      sessions.some((row) => row.sessionId === sessionId),
      other,
    ).toBe(other === attention);
  }
  const { changes } = await host.call("changes", { kinds: ["stateChanged"] });
  expect(changes.findLast((change) => change.sessionId === sessionId)).toMatchObject({ attention, state });
}

test("a question needs attention while the agent says that it is running, and the version stays", async () => {
  const agent = await rig.puppet(2);
  await agent.beginTurn();
  const { version } = await agent.details();
  await agent.tell({ id: 1, method: "fs/read_text_file" });
  await expectAttention(agent, null, "running");
  await agent.tell(question(2));
  await expectAttention(agent, "request", "running");
  expect((await agent.details()).version).toBe(version);
});

test("a failed turn is told from one that went well, until it is read", async () => {
  const agent = await rig.puppet();
  await agent.tell(failure((await agent.prompted()).id));
  await expectAttention(agent, "failed", "done");
  await agent.runTurn();
  await expectAttention(agent, "unread", "done");
  await agent.tell(failure((await agent.prompted()).id));
  await agent.call("markRead");
  await expectAttention(agent, null, "idle");
});

test("a budget fails the turn and holds the queue until it is raised; a host's cancel does neither", async () => {
  const agent = await rig.puppet();
  await agent.call("configureSession", { budget: { maxCost: 1 } });
  const turn = await agent.beginTurn();
  const { deliveryId } = await deliver(agent);
  await agent.tell(cost(2));
  await turn.finish({ stopReason: "cancelled" });
  await expectAttention(agent, "held", "done", "budget");
  await agent.call("withdraw", { deliveryId });
  await expectAttention(agent, "failed", "done");
  await agent.call("configureSession", { budget: {} });
  const next = await agent.beginTurn();
  await agent.call("cancel");
  await next.finish({ stopReason: "cancelled" });
  await expectAttention(agent, "unread", "done");
});

test("a queue with no agent is held, behind an interruption, across a restart, until it is empty", async () => {
  const own = await ownRig();
  const agent = await own.puppet();
  await agent.beginTurn();
  await deliver(agent, { mode: "passive" });
  const { deliveryId } = await deliver(agent);
  await agent.die();
  await expectAttention(agent, "interrupted", "requires_action", "no_agent");
  await agent.call("stopSession");
  await own.restart("SIGKILL", agent);
  await expectAttention(agent, "held", "idle", "no_agent");
  await agent.call("withdraw", { deliveryId });
  await expectAttention(agent, null, "idle");
  expect(await agent.host.call("runStates")).toEqual([]);
});

test("a queue that a host has paused is not held", async () => {
  const agent = await rig.puppet();
  await agent.runTurn();
  await agent.call("pause", { paused: true });
  await deliver(agent);
  await expectAttention(agent, "unread", "done");
});
