// Kills the runtime at random moments, again and again on one data directory, and checks what each restart finds.
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, notesOf, paramsOf } from "../../tests/support/frames.js";
import { childrenOf, commandOf, isWatchdog, processesIn, statusOf } from "../../tests/support/processes.js";
import { isRunning, waitFor } from "../../tests/support/wait.js";
import { keepBusy } from "./load.js";

const ENGINES = ["v1", "v2", "v1"];
const MAX_STARTING_MS = 400;
const MAX_BUSY_MS = 1000;
const TREES_GONE_WITHIN_MS = 5000;
const QUIET = { validate: false, keepEvents: false };

/** What an event and its stored frame must agree on. */
function contentOf(frame) {
  const { method, params, id, result, error } = messageOf(frame);
  // An agent's response is announced as a notification, and stored as it was written.
  if (method === "_runtime/response") return JSON.stringify([params.id, params.result, params.error]);
  return JSON.stringify(method ? [method, params] : [id, result, error]);
}

/** Loads the runtime, kills it, and gives the events that had a sequence, by session. */
async function loadAndKill(box, host, sessionIds, random, totals) {
  const seen = new Map();
  host.on("frame", (event) => {
    if (event.sequence === undefined) return;
    if (!seen.has(event.sessionId)) seen.set(event.sessionId, []);
    seen.get(event.sessionId).push(event);
    sessionIds.set(event.agentId, event.sessionId);
  });
  host.on("acpAgentRequest", (request) => host.answer(request, "allow_once"));
  const load = ENGINES.map((engine, index) => {
    const agentId = `agent-${index}`;
    const earlierSessionId = random.below(2) === 0 ? sessionIds.get(agentId) : undefined;
    return keepBusy(host, { agentId, engine, earlierSessionId, random: random.fork() });
  });
  const outcomes = Promise.allSettled(load);
  // Most kills fall among turns however slow the machine is; the rest while agents start.
  const isAmongTurns = random.below(5) > 0;
  if (isAmongTurns) await Promise.race([once(host, "acpNotification"), outcomes]);
  await delay(random.below(isAmongTurns ? MAX_BUSY_MS : MAX_STARTING_MS));

  // The watchdog is the one child that runs elsewhere.
  const watchdogs = childrenOf(host.child.pid).filter(isWatchdog);
  // Half the kills come as an event does, when a commit that trailed its event would not yet have landed.
  if (random.below(2) === 0) await Promise.race([once(host, "acpNotification"), delay(100)]);
  await host.kill();
  const killedAt = performance.now();
  const leftovers = () => [...processesIn(box.cwd), ...watchdogs.filter(isWatchdog)];
  await waitFor(() => leftovers().length === 0, "the trees to end", TREES_GONE_WITHIN_MS).catch(() => {});
  totals.slowestEndMs = Math.max(totals.slowestEndMs, Math.round(performance.now() - killedAt));
  const left = leftovers();
  totals.leftovers += left.length;
  for (const pid of left) console.error(`left behind: ${pid}, child of ${statusOf(pid, "PPid")}: ${commandOf(pid)}`);
  for (const pid of left) if (isRunning(pid)) process.kill(pid, "SIGKILL");
  // Only the lost connection may end the load, and that has no code.
  for (const { reason } of await outcomes) if (reason.code !== undefined) throw reason;
  return seen;
}

async function checkJournal(host, seen, totals) {
  for (const [sessionId, events] of seen) {
    const record = await host.journal(sessionId);
    totals.seen += events.length;
    totals.holes += record.filter(({ sequence }, index) => sequence !== (record[index - 1]?.sequence ?? -1) + 1).length;
    totals.lost += events.filter(
      (event) => !record[event.sequence] || contentOf(record[event.sequence]) !== contentOf(event),
    ).length;
    totals.unbalanced += Number(paramsOf(record, "session/prompt").length !== notesOf(record, "turnEnded").length);
  }
  for (const { sessionId, state, interruption } of await host.call("runStates")) {
    totals.stuck += Number(state === "running");
    totals.interrupted += Number(seen.has(sessionId) && interruption !== null);
  }
}

export async function soakKills(box, rounds, random, onProgress) {
  const totals = { seen: 0, interrupted: 0, lost: 0, holes: 0, unbalanced: 0, stuck: 0, leftovers: 0, slowestEndMs: 0 };
  const sessionIds = new Map();
  let host = await box.runtime(QUIET);
  for (let round = 1; round <= rounds; round++) {
    const seen = await loadAndKill(box, host, sessionIds, random, totals);
    host.removeAllListeners();
    host = await box.runtime(QUIET);
    await checkJournal(host, seen, totals);
    onProgress(round);
  }
  return [
    { label: "frames that the host saw", value: totals.seen },
    { label: "turns cut short", value: totals.interrupted },
    { label: "frames seen, then lost or changed", value: totals.lost, max: 0 },
    { label: "holes in sequences", value: totals.holes, max: 0 },
    { label: "sessions without exactly one end for each turn", value: totals.unbalanced, max: 0 },
    { label: "sessions still running after a restart", value: totals.stuck, max: 0 },
    { label: "processes left 5 s after a kill", value: totals.leftovers, max: 0 },
    { label: "longest time from a kill to the last exit, ms", value: totals.slowestEndMs },
  ];
}
