import { expect, test } from "vitest";
import {
  chunk,
  chunksOf,
  cost,
  notesOf,
  question,
  refused,
  sharedRig,
  state,
  textPrompt,
  updateFor,
} from "./rig/index.js";

const rig = sharedRig();
const subagent = (sessionId, details) => ({ sessionUpdate: "subagent_update", sessionId, ...details });

async function family(options) {
  const agent = await rig.puppet(2, options);
  const child = `child of ${agent.sessionId}`;
  const turn = await agent.beginTurn();
  await agent.tell(subagent(child, { title: "Search", state: { state: "running" } }));
  return { agent, child, turn };
}

test("an announced subagent has a session of its own, which is never done", async () => {
  const { agent, child } = await family();
  expect(await rig.host.runState(child)).toMatchObject({
    state: "running",
    title: "Search",
    cwd: rig.box.cwd,
    parentSessionId: agent.sessionId,
    agentId: agent.agentId,
    reusableDraft: false,
  });
  await agent.tell(
    updateFor(child, chunk("found")),
    updateFor(child, state("idle")),
    subagent(child, { state: { state: "idle" } }),
  );
  expect([await agent.state(child), await agent.state()]).toEqual(["idle", "running"]);
  const journal = await rig.host.journal(child);
  expect([chunksOf(journal), notesOf(journal, "turnEnded").length]).toEqual([["found"], 1]);
  expect(chunksOf(await agent.journal())).toEqual([]);
});

test("a subagent may work in another directory, and have subagents itself", async () => {
  const { agent, child } = await family();
  await agent.tell(subagent(child, { cwd: "/elsewhere" }), updateFor(child, subagent("grandchild")));
  expect(await agent.details(child)).toMatchObject({ cwd: "/elsewhere", title: "Search" });
  expect(await agent.details("grandchild")).toMatchObject({ cwd: "/elsewhere", parentSessionId: child });
});

test("an agent cannot claim another's session, or its own, as a subagent's", async () => {
  const [live, stored, agent] = await Promise.all([rig.puppet(), rig.puppet(), rig.puppet(2)]);
  await stored.call("stop");
  for (const victim of [live, stored, agent]) {
    const before = await victim.details();
    await agent.tell(subagent(victim.sessionId, { state: { state: "running" } }));
    expect(await victim.details()).toMatchObject({ state: "idle", parentSessionId: null, agentId: before.agentId });
  }
});

test("when the agent dies only the parent needs attention, and only it can be recovered", async () => {
  const { agent, child } = await family();
  await agent.die();
  expect([await agent.state(), await agent.state(child)]).toEqual(["requires_action", "idle"]);
  await refused(rig.host.call("recover", { sessionId: child }), "cannot_resume");
});

test("a subagent goes by its parent's rules and budget, also those set later", async () => {
  const { agent, child } = await family();
  await agent.call("configureSession", { permissions: { deny: [{}] }, budget: { maxCost: 1 } });
  await agent.tell(question(0, { sessionId: child }), updateFor(child, cost(2)));
  expect((await agent.answerTo(0)).result.outcome.optionId).toBe("reject_once");
  expect((await agent.next("session/cancel")).params.sessionId).toBe(child);
  expect(notesOf(await rig.host.journal(child), "budgetExceeded")).toMatchObject([
    { limit: "maxCost", used: 2, max: 1 },
  ]);
});

test.each([
  ["a host", (agent) => agent.call("cancel")],
  ["a steer", (agent) => agent.call("deliver", { mode: "steer", prompt: textPrompt("stop") })],
  ["a budget", (agent) => agent.call("configureSession", { budget: { maxCost: 1 } })],
])("a cancel by %s also answers the subagents' questions", async (_, cancel) => {
  const { agent, child } = await family({ handshake: { protocolVersion: 2 } });
  await agent.tell(question(0, { sessionId: child }), cost(2));
  await cancel(agent);
  expect((await agent.details(child)).pendingRequests).toBe(0);
  expect((await agent.answerTo(0)).result).toEqual({ outcome: { outcome: "cancelled" } });
});
