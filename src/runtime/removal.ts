import type { LogKey } from "../journal/keys.js";
import { messageOf, refusal } from "../protocol/errors.js";
import { removeSession } from "../store/sessions.js";
import type { Core } from "./core.js";
import { storedSession } from "./reading.js";

export const liveAgentLogs = (core: Core): Set<LogKey> => new Set(Array.from(core.agents.values(), ({ log }) => log));

/** In a commit of its own, which may fail without pausing anyone: it is how a full disk gets room again. */
export function deleteSession(core: Core, sessionId: string): void {
  const stored = storedSession(core, sessionId);
  const open = core.sessions.peek(sessionId);
  if (open?.agent || open?.recovery) {
    throw refusal("session_live", `session ${sessionId} is on a live agent; stop it with stopSession first`);
  }
  const outage = core.committer.outageRefusal();
  if (outage && open && core.committer.has(open)) throw outage;
  if (!stored) return;
  try {
    core.journal.commit((transaction) => removeSession(transaction, stored, liveAgentLogs(core)));
  } catch (error) {
    throw refusal("journal_unavailable", `the journal cannot be written: ${messageOf(error)}`);
  }
  if (open) core.sessions.forgetIfAtRest(open);
  core.recollections.forget(sessionId);
  core.board.remove(stored.state);
}
