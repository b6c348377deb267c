// `serve --retain`: prunes in the background, a little at a time.
import type { JournalReader } from "../../journal/reader.js";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { Log } from "../../protocol/log.js";
import type { Member } from "../../store/family.js";
import { isLive, isUnread, planPrune, type Retention } from "../../store/prune.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Clock } from "../clock.js";
import type { Committer } from "../commit/committer.js";
import type { Phase } from "../phase.js";
import type { SessionRegistry } from "./registry.js";
import type { Removal } from "./removal.js";

/** A sweep looks at every log, so the wait between two grows with their number. */
const WAIT_PER_LOG_MS = 20;
const MIN_WAIT_MS = 1000;
const MAX_WAIT_MS = 600_000;
const RETRY_WAIT_MS = 60_000;

interface Dependencies {
  journal: JournalReader;
  clock: Clock;
  log: Log;
  phase: Readonly<Phase>;
  committer: Pick<Committer, "flush">;
  agents: Pick<AgentRegistry, "logs">;
  sessions: Pick<SessionRegistry, "peek">;
  removal: Removal;
}

/** Returns how many logs there were to look at. */
async function sweep(dependencies: Dependencies, retention: Retention): Promise<number> {
  const { journal, clock, log, phase, committer, agents, sessions, removal } = dependencies;
  const pause = async (): Promise<void> => {
    await new Promise<void>((resolve) => clock.soon(resolve));
    if (phase.isShuttingDown) throw new Error("the runtime is stopping");
  };
  const isSpared = (session: Member): boolean =>
    isLive(session) || isUnread(journal, session) || Boolean(sessions.peek(session.state.sessionId)?.recovery);
  const plan = await planPrune(journal, {
    ...retention,
    now: clock.now(),
    isSpared,
    liveAgentLogs: agents.logs(),
    pause,
  });
  for (const [{ log: sessionLog, state, head }] of plan.families) {
    await pause();
    committer.flush();
    if (journal.head(sessionLog)?.nextSequence !== head.nextSequence) continue;
    const isDeleted = removal.deleteSession(state.sessionId, RUNTIME_ACTOR, isSpared);
    if (isDeleted) log.info({ sessionId: state.sessionId }, "pruned a session");
  }
  for (const agentLog of plan.agentLogs) {
    await pause();
    removal.deleteAgentLog(agentLog);
  }
  return plan.logCount;
}

export function startRetention(dependencies: Dependencies, retention: Retention): void {
  const { clock, log, phase } = dependencies;
  async function run(): Promise<void> {
    if (phase.isShuttingDown) return;
    let waitMs = RETRY_WAIT_MS;
    try {
      waitMs = Math.min(MAX_WAIT_MS, Math.max(MIN_WAIT_MS, (await sweep(dependencies, retention)) * WAIT_PER_LOG_MS));
    } catch (error) {
      if (phase.isShuttingDown) return;
      log.warn({ err: error }, "pruning failed, and will be tried again");
    }
    clock.after(waitMs, run);
  }
  clock.after(0, run);
}
