import type { LogKey } from "../journal/keys.js";
import type { JournalReader } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { SessionState } from "../runstate/state.js";
import { loggedLabelsOf } from "./ancestry.js";
import { changesOf, type NewChange } from "./changes/write.js";
import { Entries } from "./entries.js";
import type { StoredSession } from "./sessions.js";

/** What the change log says of a deletion: nothing, if the session was never listed. */
export function deletionChanges(journal: JournalReader, state: SessionState, at: number, by: string): NewChange[] {
  const subject = { at, sessionId: state.sessionId, labels: loggedLabelsOf(journal, state) };
  return changesOf(subject, state.listed ? [{ kind: "sessionDeleted", by }] : []);
}

/** Removes a session's log, and the logs of agents that served no other. `liveAgentLogs` are still being written. */
export function removeLogs(
  transaction: Transaction,
  { log, state }: Pick<StoredSession, "log" | "state">,
  liveAgentLogs: ReadonlySet<LogKey> = new Set(),
): void {
  const { journal } = transaction;
  for (const agentLog of Entries.link.all(journal, log)) {
    Entries.link.remove(transaction, agentLog, String(log));
    if (!liveAgentLogs.has(agentLog) && Entries.link.all(journal, agentLog).length === 0) transaction.drop(agentLog);
  }
  transaction.clear(log);
  Entries.tombstone.put(transaction, log, { version: state.version, labels: loggedLabelsOf(journal, state) });
}

/** Deletes a session, and the text in its changes. The caller logs its `deletionChanges` in the same transaction. */
export function removeSession(
  transaction: Transaction,
  session: Pick<StoredSession, "log" | "state">,
  liveAgentLogs?: ReadonlySet<LogKey>,
): void {
  removeLogs(transaction, session, liveAgentLogs);
  transaction.changes.eraseText(session.state.sessionId);
}
