import { expect, test } from "vitest";
import { chunksOf, notesOf, sharedRig, textPrompt, toolCall, waitFor } from "./rig/index.js";

const rig = sharedRig();
const launch = { idleTimeoutSeconds: 2 };
const exitOf = ({ agentId }) => rig.host.event("exit", (event) => event.agentId === agentId);

test.concurrent("an idle agent is stopped with its states kept, and wakes on the next delivery", async () => {
  const session = await rig.host.startSession("v2", { launch });
  await rig.host.prompt(session, { say: "one" });
  const { version } = await rig.host.runState(session.sessionId);
  await exitOf(session);
  expect(await rig.host.runState(session.sessionId)).toMatchObject({ state: "done", version, agentId: null });
  expect(await rig.host.call("deliver", { ...session, prompt: textPrompt("two") })).toMatchObject({
    turnState: "started",
  });
  await waitFor(() => rig.host.eventsOf("exit").filter(({ agentId }) => agentId === session.agentId).length === 2);
  const journal = await rig.host.journal(session.sessionId);
  expect([chunksOf(journal), notesOf(journal, "stopping")]).toEqual([["one", "heard: two"], []]);
});

test.concurrent("a turn, an open request, a task, a port, or a session that is empty or cannot resume, keeps an agent", async () => {
  const needs = [
    ["v2", { untilCancelled: true }],
    ["v1", { request: { method: "_x", wait: false } }],
    ["v1", { update: toolCall("t", { _meta: { alwith: { runInBackground: true } } }) }],
    ["v1", { child: {} }],
    ["amnesiac", { say: "x" }],
  ];
  const kept = [await rig.host.startSession("v1", { launch })];
  for (const [engine, step] of needs) {
    kept.push(await rig.host.startSession(engine, { launch }));
    rig.host.prompt(kept.at(-1), step);
  }
  // Once an agent that began later has been stopped, they have all been looked at.
  await rig.host.call("start", { agentId: "last", launch: { engine: "v1", idleTimeoutSeconds: 3 } });
  await exitOf({ agentId: "last" });
  const running = (await rig.host.call("agents")).map(({ agentId }) => agentId);
  expect(running).toEqual(expect.arrayContaining(kept.map(({ agentId }) => agentId)));
});

test.concurrent("a port that was opened since the last regular look keeps an agent too", async () => {
  const serving = await rig.host.startSession("v1", { launch: { idleTimeoutSeconds: 0.3 } });
  await rig.host.prompt(serving, { child: { name: "fresh" } });
  await rig.host.call("start", { agentId: "later", launch: { engine: "v1", idleTimeoutSeconds: 0.8 } });
  await exitOf({ agentId: "later" });
  expect(await rig.host.call("agents")).toContainEqual(expect.objectContaining({ agentId: serving.agentId }));
});
