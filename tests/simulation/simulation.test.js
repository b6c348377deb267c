// SIMULATION_SEEDS=1-5000 runs more seeds, and SIMULATION_SEEDS=17 replays one. A failure prints its story, and
// SIMULATION_TRACE=FILE writes every message of the last seed there.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Entries } from "../../src/store/entries.js";
import { listSessions } from "../../src/store/listing.js";
import { readChangePages } from "../../src/store/reading.js";
import { sessionDetail } from "../../src/store/rows.js";
import { atOnce } from "../../src/store/scan.js";
import { findSession } from "../../src/store/sessions.js";
import { checkNobodyWaits } from "./calm.js";
import { foldChanges } from "./change-fold.js";
import { rebuild } from "./rebuild.js";
import { World } from "./world.js";

const [first, last = first] = (process.env.SIMULATION_SEEDS ?? "1-80").split("-").map(Number);
const SEEDS = Array.from({ length: last - first + 1 }, (_, index) => first + index);
const LIVES = 3;
const STEPS_IN_A_LIFE = 1100;
const reached = new Set();

const listed = (journal, filter) =>
  atOnce(listSessions(journal, { ...filter, limit: 1000 }, { view: (session) => session, now: () => 0 })).sessions;
const storedRows = ({ journal }) => listed(journal);

/** Folding the change log gives what the sessions' states and frames say. */
function checkChanges(world) {
  const { journal, witness } = world;
  const changes = [...readChangePages(journal, {})].flatMap((page) => page.changes);
  const withoutText = ({ cwd, title, output, error, options, ...change }) => change;
  expect(changes.slice(0, witness.changes.length).map(withoutText), "what a host has read").toEqual(
    witness.changes.map(withoutText),
  );
  const [folded, rows] = [foldChanges(changes), storedRows(world)];
  expect([...folded.keys()].sort()).toEqual(rows.map(({ sessionId }) => sessionId).sort());
  for (const row of rows) {
    const { sessionId, attention } = row;
    const { runState, openTurns, turnEnds, tokens, requests, deliveries } = folded.get(sessionId);
    const { state } = findSession(journal, sessionId);
    expect(row, `what the changes of ${sessionId} say`).toMatchObject(runState);
    const notes = world
      .storedFrames(sessionId)
      .filter(({ kind, line }) => kind === "note" && line.includes("/turnEnded"));
    expect(turnEnds).toEqual(notes.map(({ sequence }) => sequence));
    expect([...openTurns.keys()]).toEqual(state.turn ? [state.turn.number] : []);
    expect([...requests]).toEqual(state.requests.map(({ sequence }) => sequence));
    const waiting = [...deliveries].flatMap(([id, turnState]) => (turnState === "queued" ? id : []));
    const queued = state.queue.filter(({ mode }) => mode === "followUp" || mode === "steer").map(({ id }) => id);
    expect(waiting.sort()).toEqual(queued.sort());
    if (state.continues === null) expect(tokens).toBe(state.totals.tokens ?? 0);
    if (attention) expect(listed(journal, { attention })).toContainEqual(row);
  }
  for (const { kind, attention } of changes) witness.count(`${kind} ${attention ?? ""}`.trim());
}

/** Holds at any moment, so also at that of a crash. */
function checkJournal(world) {
  const { journal, witness } = world;
  checkChanges(world);
  for (const [sessionId, lines] of witness.seen) {
    const isFailedCreation = !witness.rows.has(sessionId) && !findSession(journal, sessionId);
    if (!isFailedCreation) expect(world.storedLines(sessionId), `what hosts saw of ${sessionId}`).toEqual(lines);
  }
  for (const { sessionId } of storedRows(world)) {
    const frames = world.storedFrames(sessionId);
    const firstSequence = witness.firstSequenceOf(sessionId);
    expect(frames.map(({ sequence }) => sequence)).toEqual(frames.map((_, index) => firstSequence + index));

    const session = findSession(journal, sessionId);
    const { usage, metrics, ...detail } = sessionDetail(journal, session, { now: 0, followers: [], viewer: "new" });
    const { state, version, interruption, queued, agentId } = witness.rows.get(sessionId);
    expect(detail, `what hosts were told of ${sessionId}`).toMatchObject({
      state,
      version,
      interruption,
      queued,
      agentId,
    });

    const { isInTurn, title = detail.title, turnsEnded, turnsCompleted, cost, ...rest } = rebuild(frames);
    expect(detail, `what the frames of ${sessionId} say`).toMatchObject({ ...rest, title, unread: turnsEnded });
    expect(metrics.turnsCompleted).toBe(turnsCompleted);
    if (detail.continues === null) expect(usage.cost).toBe(cost);
    if (isInTurn) expect(["running", "requires_action"]).toContain(state);
    expect(metrics.turnsStarted, "one end a turn").toBe(turnsEnded + (session.state.turn ? 1 : 0));
  }
}

/** Clears every obstacle that a host could have put up, and waits for each queue to run out. */
async function runEveryQueue(world) {
  const hasWork = ({ sessionId }) =>
    findSession(world.journal, sessionId).state.queue.some(({ mode }) => mode !== "passive");
  const permissions = { allow: [{}] };
  for (const { sessionId } of storedRows(world).filter(hasWork)) {
    const call = (method, params) => world.call(world.hosts[0], method, { sessionId, ...params });
    call("attachSession");
    call("configureSession", { budget: {}, permissions });
    const recovered = call("recover", { handoff: true, launch: {} });
    await world.calmlyUntil("recovery", () => world.unanswered.size === 0);
    call("pause", { sessionId: (await recovered)?.sessionId ?? sessionId, paused: false });
  }
  const busy = () =>
    storedRows(world).flatMap((row) =>
      hasWork(row) || findSession(world.journal, row.sessionId).state.turn ? row.sessionId : [],
    );
  await world.calmlyUntil("every queue had run", () => busy().length === 0, busy);
}

function checkDeliveries(world) {
  const { journal, witness } = world;
  const sessions = storedRows(world).map(({ sessionId }) => findSession(journal, sessionId));
  // An endpoint deletes a session that was never prompted, and with it the records of what was withdrawn there.
  const changes = [...readChangePages(journal, {})].flatMap((page) => page.changes);
  const withdrawn = new Set(
    changes.flatMap(({ stopReason, deliveryId }) => (stopReason === "withdrawn" ? deliveryId : [])),
  );
  for (const deliveryId of witness.accepted) {
    const isWaiting = sessions.some(({ state }) => state.queue.some(({ id }) => id === deliveryId));
    const records = sessions.flatMap(({ log }) => Entries.delivery.get(journal, log, deliveryId) ?? []);
    const ends = records.filter(({ turnState }) => turnState === "ended").map(({ stopReason }) => stopReason);
    const isAccountedFor = withdrawn.has(deliveryId) || ends.includes("interrupted");
    expect(witness.prompts.delivered.has(deliveryId) || isWaiting || isAccountedFor, `${deliveryId} is lost`).toBe(
      true,
    );
    if (!isWaiting) expect(ends.length, `${deliveryId} never ended`).toBe(records.length);
  }
}

async function live(world) {
  await world.restart();
  for (let life = 0; life < LIVES; life++) {
    for (let steps = world.random.below(2 * STEPS_IN_A_LIFE); steps > 0; steps--) await world.step();
    if (world.random.chance(0.6)) await checkNobodyWaits(world);
    if (world.random.chance(0.4)) await world.shutDown();
    checkJournal(world);
    await world.restart();
    checkJournal(world);
    for (const row of storedRows(world)) {
      expect(row).toMatchObject({ agentId: null, pendingRequests: 0 });
      world.budgets.checkStored(row.sessionId, world.read("getSession", row).usage.activeSeconds);
      expect(row.state === "idle" || row.state === "done" || row.interruption !== null).toBe(true);
    }
  }
  await checkNobodyWaits(world);
  await runEveryQueue(world);
  await checkNobodyWaits(world);
  await world.shutDown();
  checkJournal(world);
  checkDeliveries(world);
  await world.dismissEveryone();
  await checkNobodyWaits(world);
}

async function simulate(seed) {
  const directory = mkdtempSync(join(tmpdir(), "acp-simulation-"));
  const world = new World(seed, directory);
  try {
    await live(world);
    return world;
  } catch (error) {
    error.message += `\n\n${world.story.behind(error.message)}`;
    throw error;
  } finally {
    await world.end();
    rmSync(directory, { recursive: true });
    world.story.save();
  }
}

test.each(SEEDS)("seed %i: nothing is lost, repeated or stuck", async (seed) => {
  for (const what of Object.keys((await simulate(seed)).witness.tally)) reached.add(what);
});

test.skipIf(SEEDS.length === 1)("a seed replays", async () => {
  expect((await simulate(first)).story.lines).toEqual((await simulate(first)).story.lines);
});

test.skipIf(SEEDS.length < 80)("the runs reach the hard cases", () => {
  const notes = ["turnEnded interrupted", "turnEnded cancelled", "turnEnded error", "stopping", "budgetExceeded"];
  const more = ["permissionDecided", "requestClosed", "recovered native", "recovered handoff"];
  const refusals = ["not_owner", "agent_exited", "cannot_resume", "journal_unavailable", "session_elsewhere"];
  expect([...reached]).toEqual(
    expect.arrayContaining([
      ...[...notes, ...more].map((note) => `_runtime/${note}`),
      ...refusals.map((reason) => `refused ${reason}`),
      "_session/steering",
      "journalError",
      "created again",
      "series",
      "sessionDeleted",
      "read",
      ...["link cut", "jump ahead", "jump back", "death", "wake", "withdrawn while waking", "stopped for idle"],
      ...["You've hit your limit", "Authentication required", "signed in again", "refused launch_required"],
      ...["maxSeconds", "maxSilenceSeconds", "waits with cause", "handler asked", "editor asked", "endpoint failed"],
      ...["end_turn", "cancelled", "withdrawn", "interrupted"].map((end) => `turn ${end}`),
      ...["end_turn", "cancelled", "accepted", "failed"].map((end) => `editor's prompt ${end}`),
      ...["request", "interrupted", "held", "failed", "unread"].map((attention) => `stateChanged ${attention}`),
    ]),
  );
});
