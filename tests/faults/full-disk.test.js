import { expect, test } from "vitest";
import { chunksOf, failureOf, isRunning, notesOf, processesIn, waitFor } from "../support/index.js";
import { onSmallDisk } from "../support/small-disk.js";

const FLOOD_FRAMES = 20_000;

/** A turn whose flood has met a full disk. */
async function floodOnFullDisk(context, ...laterSteps) {
  const disk = onSmallDisk(context);
  const host = await disk.box.runtime({ validate: false });
  const [session, other] = [await host.startSession(), await host.startSession()];
  const gate = disk.box.gate();
  const turn = host.prompt(session, gate.step, { flood: FLOOD_FRAMES }, ...laterSteps);
  await gate.reached();
  disk.fill();
  gate.open();
  expect((await host.event("journalError")).message).toMatch(/space|full/i);
  return { ...disk, host, session, other, turn };
}

async function expectDenseWithOneEnd(host, { sessionId }) {
  const record = await host.journal(sessionId);
  expect(record.findIndex(({ sequence }, index) => sequence !== index)).toBe(-1);
  expect(notesOf(record, "turnEnded")).toHaveLength(1);
  const chunks = chunksOf(record);
  expect(chunks.findIndex((text, index) => text !== `${index} `)).toBe(-1);
  return chunks;
}

test("a full disk pauses agents and refuses prompts; then all goes on with nothing lost", async (context) => {
  const { host, session, other, turn, free } = await floodOnFullDisk(context);
  const refused = await failureOf(host.prompt(other, { say: "no" }));
  expect(refused).toMatchObject({
    data: { reason: "journal_unavailable" },
    message: expect.stringMatching(/space|full/i),
  });
  expect(chunksOf(await host.journal(session.sessionId)).length).toBeLessThan(FLOOD_FRAMES);
  free();
  expect(await turn).toMatchObject({ stopReason: "end_turn" });
  expect(await expectDenseWithOneEnd(host, session)).toHaveLength(FLOOD_FRAMES);
  expect(host.chunks(session.sessionId)).toHaveLength(FLOOD_FRAMES);
  expect(await host.prompt(other, { say: "yes" })).toMatchObject({ stopReason: "end_turn" });
});

test("cancel reaches the agent while the disk is full", async (context) => {
  const { box, host, session, turn, free } = await floodOnFullDisk(context, { untilCancelled: true });
  await host.call("cancel", session);
  await waitFor(() => box.received("session/cancel").length === 1);
  free();
  expect(await turn).toMatchObject({ stopReason: "cancelled" });
  await expectDenseWithOneEnd(host, session);
});

test("stop works while the disk is full", async (context) => {
  const { host, session, turn, free } = await floodOnFullDisk(context);
  const { pid } = (await host.call("agents")).find(({ agentId }) => agentId === session.agentId);
  await host.call("stop", session);
  expect(isRunning(pid)).toBe(false);
  free();
  await Promise.allSettled([turn]);
  await host.event("acpNotification", ({ method }) => method === "_runtime/turnEnded");
  await expectDenseWithOneEnd(host, session);
});

test("a runtime asked to end on a full disk does, and no frame that a host saw is lost", async (context) => {
  const { box, host, session, free } = await floodOnFullDisk(context);
  expect((await host.kill("SIGTERM")).signal).toBe(null);
  free();
  const stored = await expectDenseWithOneEnd(await box.runtime(), session);
  expect(stored.length).toBeGreaterThanOrEqual(host.chunks(session.sessionId).length);
});

test("a first start on a full disk says so", async (context) => {
  const { box, fill, free } = onSmallDisk(context);
  fill();
  const { code, stderr } = await box.cli(["serve"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/space|full/i) });
  expect(stderr).toContain(box.data);
  free();
  await (await box.runtime()).startSession();
});

test("a restart on a full disk serves what is stored, and goes on once there is room", async (context) => {
  const { box, fill, free } = onSmallDisk(context);
  // Taking the lock needs a free page, and after a few starts its file has some of its own.
  for (let start = 0; start < 5; start++) await box.cli(["serve"]);
  const host = await box.runtime();
  const session = await host.startSession();
  host.prompt(session, { flood: 10 }, { untilCancelled: true });
  await waitFor(() => host.chunks().length === 10);
  await host.kill();
  await waitFor(() => processesIn(box.cwd).length === 0);
  fill();
  const next = await box.runtime();
  expect(chunksOf(await next.journal(session.sessionId))).toHaveLength(10);
  free();
  await next.reach(session.sessionId, "requires_action");
  await expectDenseWithOneEnd(next, session);
});
