// `serve --retain`: prunes in the background, a little at a time.

import { Entries } from "../store/entries.js";
import { isLive, isUnread, planPrune, type Retention } from "../store/prune.js";
import type { StoredSession } from "../store/sessions.js";
import type { Core } from "./core.js";
import { storedSession } from "./reading.js";
import { deleteSession, liveAgentLogs } from "./removal.js";

/** A sweep looks at every log, so the wait between two grows with their number. */
const WAIT_PER_LOG_MS = 20;
const MIN_WAIT_MS = 1000;
const MAX_WAIT_MS = 600_000;
const RETRY_WAIT_MS = 60_000;

/** Returns how many logs there were to look at. */
async function sweep(core: Core, retention: Retention): Promise<number> {
  const { journal } = core;
  const pause = async (): Promise<void> => {
    await new Promise<void>((resolve) => core.clock.soon(resolve));
    if (core.isShuttingDown) throw new Error("the runtime is stopping");
  };
  const isSpared = (session: StoredSession): boolean =>
    isLive(session) || isUnread(journal, session) || Boolean(core.sessions.peek(session.state.sessionId)?.recovery);
  const plan = await planPrune(journal, {
    ...retention,
    now: core.clock.now(),
    isSpared,
    liveAgentLogs: liveAgentLogs(core),
    pause,
  });
  for (const { state, head } of plan.sessions) {
    await pause();
    const present = storedSession(core, state.sessionId);
    if (present?.head.nextSequence !== head.nextSequence || isSpared(present)) continue;
    deleteSession(core, state.sessionId);
    core.log.info({ sessionId: state.sessionId }, "pruned a session");
  }
  for (const log of plan.agentLogs) {
    await pause();
    core.committer.flush();
    if (liveAgentLogs(core).has(log) || Entries.link.all(journal, log).length > 0) continue;
    journal.commit((transaction) => transaction.drop(log));
  }
  return plan.logCount;
}

export function startRetention(core: Core, retention: Retention): void {
  async function run(): Promise<void> {
    if (core.isShuttingDown) return;
    let waitMs = RETRY_WAIT_MS;
    try {
      waitMs = Math.min(MAX_WAIT_MS, Math.max(MIN_WAIT_MS, (await sweep(core, retention)) * WAIT_PER_LOG_MS));
    } catch (error) {
      if (core.isShuttingDown) return;
      core.log.warn({ err: error }, "pruning failed, and will be tried again");
    }
    core.clock.after(waitMs, run);
  }
  core.clock.after(0, run);
}
