// Sessions as the journal holds them. The runtime and the offline tools both go through here.
import { unlessDamaged } from "../journal/errors.js";
import type { LogKey } from "../journal/keys.js";
import type { Head, JournalReader } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { Attention, State } from "../protocol/generated/types.js";
import { attentionOf } from "../runstate/attention.js";
import type { SessionState } from "../runstate/state.js";
import { changesOf, type NewChange } from "./changes/write.js";
import { Entries } from "./entries.js";

const MAX_ANCESTORS = 32;

export interface StoredSession {
  log: LogKey;
  head: Head;
  state: SessionState;
}

/** Turns a session as it is stored into the session as it is shown. */
export type SessionView = (session: StoredSession) => StoredSession;

/** The journal's indexes. */
export const Facet = {
  listed: "listed",
  /** What failed attempts to open a session have left. */
  unlisted: "unlisted",
  /** On an agent when last written: all that a starting runtime has to look at. */
  bound: "attached",
  agentLogs: "agentLogs",
  /** Logs of an import that has not finished. */
  staged: "staged",
  state: (state: State): string => `state:${state}`,
  attention: (attention: Attention): string => `attention:${attention}`,
  label: (name: string, value: string): string => `label:${JSON.stringify([name, value])}`,
  execution: (executionId: string): string => `execution:${executionId}`,
} as const;

/** Together these index every session that `runStates` lists. */
export const ACTIVE_FACETS = [
  Facet.bound,
  Facet.state("running"),
  Facet.state("requires_action"),
  Facet.state("done"),
  Facet.attention("held"),
];

export function facetsOf(session: SessionState): string[] {
  const { listed, agentId, state, labels, executionId } = session;
  const attention = attentionOf(session);
  const bound = agentId === null ? [] : [Facet.bound];
  if (!listed) return [Facet.unlisted, ...bound];
  return [
    Facet.listed,
    Facet.state(state),
    ...(attention === null ? [] : [Facet.attention(attention)]),
    ...bound,
    ...Object.entries(labels).map(([name, value]) => Facet.label(name, value)),
    ...(executionId === null ? [] : [Facet.execution(executionId)]),
  ];
}

export function sessionAt(journal: JournalReader, log: LogKey): StoredSession | undefined {
  const [head, state] = [journal.head(log), Entries.state.get(journal, log)];
  return head && state && { log, head, state };
}

/** Also finds one that is not listed. */
export function findSession(journal: JournalReader, sessionId: string): StoredSession | undefined {
  const log = journal.logNamed(sessionId);
  return log === undefined ? undefined : sessionAt(journal, log);
}

/** Latest activity first. A damaged session is left out: asking for it by id, or `verify`, tells of that. */
export function* sessionsWith(journal: JournalReader, facet: string): Generator<StoredSession> {
  for (const { log } of journal.index(facet)) {
    const session = unlessDamaged(() => sessionAt(journal, log));
    if (session) yield session;
  }
}

/** The session at the top of a subagent's ancestors, as far as `find` knows them; any other session itself. */
export function topLevelOf(session: SessionState, find: (sessionId: string) => SessionState | undefined): SessionState {
  let top = session;
  // Imports can make two sessions each other's parent.
  for (let depth = 0; depth < MAX_ANCESTORS && top.parentSessionId !== null; depth++) {
    const parent = find(top.parentSessionId);
    if (!parent) break;
    top = parent;
  }
  return top;
}

export const storedTopLevelOf = (journal: JournalReader, session: SessionState): SessionState =>
  topLevelOf(session, (sessionId) => findSession(journal, sessionId)?.state);

/** What the change log says of a deletion. Work it out first, since the session's parent may be deleted with it. */
export function deletionChanges(journal: JournalReader, state: SessionState, at: number, by: string): NewChange[] {
  const subject = { at, sessionId: state.sessionId, labels: storedTopLevelOf(journal, state).labels };
  return changesOf(subject, state.listed ? [{ kind: "sessionDeleted", by }] : []);
}

export function linkLogs(transaction: Transaction, sessionLog: LogKey, agentLog: LogKey): void {
  Entries.link.put(transaction, sessionLog, agentLog, String(agentLog));
  Entries.link.put(transaction, agentLog, sessionLog, String(sessionLog));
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
  Entries.tombstone.put(transaction, log, { version: state.version });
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
