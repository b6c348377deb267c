import { unlessDamaged } from "../journal/errors.js";
import type { LogKey } from "../journal/keys.js";
import type { JournalReader } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { Labels } from "../protocol/generated/types.js";
import { loggedLabelsOf } from "./ancestry.js";
import { changesOf, type NewChange } from "./changes/write.js";
import { Entries } from "./entries.js";
import { agentLogsOf, type Member } from "./family.js";

/** Subagents go by the labels of the session at the top. */
const labelsOf = (journal: JournalReader, [top]: readonly Member[]): Labels =>
  top ? loggedLabelsOf(journal, top.state) : {};

/** What the change log says of a deletion: subagents before their parents, and nothing of one never listed. */
export function deletionChanges(
  journal: JournalReader,
  family: readonly Member[],
  at: number,
  by: string,
): NewChange[] {
  const labels = labelsOf(journal, family);
  return family
    .toReversed()
    .flatMap(({ state: { sessionId, listed } }) =>
      changesOf({ at, sessionId, labels }, listed ? [{ kind: "sessionDeleted", by }] : []),
    );
}

/** Drops an agent's log unless a session that it served is stored. A damaged link may be such a session's. */
export function dropAgentLog(transaction: Transaction, log: LogKey): void {
  unlessDamaged(() => {
    if (Entries.link.all(transaction.journal, log).length === 0) transaction.drop(log);
  });
}

function clearLogs(transaction: Transaction, family: readonly Member[], liveAgentLogs?: ReadonlySet<LogKey>): void {
  const { journal } = transaction;
  const labels = labelsOf(journal, family);
  const agentLogs = new Set<LogKey>();
  for (const { log, state } of family) {
    for (const agentLog of agentLogsOf(journal, log)) {
      Entries.link.remove(transaction, agentLog, String(log));
      agentLogs.add(agentLog);
    }
    transaction.clear(log);
    Entries.tombstone.put(transaction, log, { version: state.version, labels });
  }
  for (const agentLog of agentLogs) if (!liveAgentLogs?.has(agentLog)) dropAgentLog(transaction, agentLog);
}

/** Removes one session's log, and the logs of agents that served no other, for a copy to take its place. */
export const removeLogs = (transaction: Transaction, session: Member): void => clearLogs(transaction, [session]);

/**
 * Deletes sessions, the text in their changes, and the logs of agents that served no other and are not in
 * `liveAgentLogs`. The caller logs the `deletionChanges` in the same transaction.
 */
export function removeFamily(
  transaction: Transaction,
  family: readonly Member[],
  liveAgentLogs?: ReadonlySet<LogKey>,
): void {
  clearLogs(transaction, family, liveAgentLogs);
  for (const { log, state } of family) {
    transaction.changes.eraseText(state.sessionId);
    // The name outlives the session, and may be the record that was damaged.
    transaction.name(log, state.sessionId);
  }
}
