import { expect, test } from "vitest";
import { chunk, chunksOf, cost, ownRig, question, range, refused, sequencesOf, textPrompt } from "./rig/index.js";

test.each(["SIGKILL", "SIGTERM"])("after %s a cut turn needs attention, and all else is as it was", async (signal) => {
  const rig = await ownRig();
  const agents = await Promise.all([1, 2, 2, 1, 1].map((version) => rig.puppet(version)));
  const [asking, working, unread, crashed, read] = agents;
  await asking.call("deliver", { prompt: textPrompt("cut"), deliveryId: "cut" });
  await asking.call("deliver", { prompt: textPrompt("later"), deliveryId: "later" });
  await asking.nextTurn();
  await asking.tell(chunk("May I?"), question(0));
  await working.beginTurn();
  const settings = { labels: { a: "b" }, budget: { maxCost: 9 }, permissions: { deny: [{ kind: "delete" }] } };
  await unread.call("configureSession", settings);
  await unread.call("setSessionTitle", { title: "Kept" });
  await unread.runTurn(cost(2));
  await crashed.beginTurn();
  await crashed.call("pause", { paused: true });
  await crashed.die();
  await read.runTurn();
  await read.call("markRead", { viewer: "me" });
  const before = await Promise.all(agents.map((agent) => agent.details()));
  const { journalId } = await rig.host.call("info");

  const host = await rig.restart(signal, ...agents);
  expect(await host.call("info")).toMatchObject({ journalId });
  const after = await Promise.all(agents.map((agent) => agent.details()));
  expect(after.slice(2)).toEqual(before.slice(2).map((row) => ({ ...row, agentId: null, owner: "" })));
  for (const index of [0, 1]) {
    expect(after[index]).toMatchObject({
      state: "requires_action",
      interruption: "runtime restarted",
      pendingRequests: 0,
    });
    expect(after[index].version).toBeGreaterThan(before[index].version);
  }
  expect(after[0].since).toBe(before[0].since);
  expect(await host.call("runStates")).toHaveLength(4);
  expect((await crashed.call("queue")).paused).toBe(true);
  expect((await read.call("getSession", { viewer: "me" })).unread).toBe(0);
  expect(await asking.notes("turnEnded")).toMatchObject([
    { stopReason: "interrupted", output: "May I?", deliveryId: "cut" },
  ]);
  expect(await asking.notes("requestClosed")).toMatchObject([{ cause: "abandoned" }]);

  await rig.restart(signal, ...agents);
  expect(await Promise.all(agents.map((agent) => agent.details()))).toEqual(after);
  expect(await asking.call("deliver", { prompt: textPrompt("cut"), deliveryId: "cut" })).toEqual({
    deliveryId: "cut",
    duplicate: true,
    turnState: "ended",
    stopReason: "interrupted",
  });
  asking.call("recover");
  await asking.serve("session/resume", {});
  expect((await asking.nextTurn()).params.prompt).toEqual(textPrompt("later"));
  const journal = await asking.journal();
  expect(sequencesOf(journal)).toEqual(range(journal.length));
});

test("a session that had secrets wakes after a restart only when they are passed again", async () => {
  const rig = await ownRig();
  const launch = { env: { ACCOUNT: "work" } };
  const mcpServers = [{ name: "m", command: "m", args: [], env: [{ name: "KEY", value: "secret" }] }];
  const session = await rig.host.startSession("v2", { launch, mcpServers });
  const provided = await rig.host.startSession("v2");
  await rig.host.call("acpRequest", { ...provided, method: "providers/set", params: { providerId: "p" } });
  const host = await rig.restart("SIGTERM");
  await refused(host.call("deliver", { ...provided, prompt: textPrompt("go") }), "launch_required");
  for (const given of [{}, { launch }, { mcpServers }])
    await refused(host.call("recover", { ...session, ...given }), "launch_required");
  expect([await host.call("agents"), (await host.call("queue", provided)).items]).toEqual([[], []]);
  expect(await host.call("recover", { ...session, launch, mcpServers })).toMatchObject({ mode: "native" });
  await host.prompt(session, { sayEnv: "ACCOUNT" });
  expect(chunksOf(await host.journal(session.sessionId))).toEqual(["work"]);
  expect(rig.box.received("session/resume")).toMatchObject([{ params: { mcpServers } }]);
});
