// Sessions as the journal holds them. The runtime and the offline tools both go through here.
import type { LogKey } from "../journal/keys.js";
import type { Head, JournalReader } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { State } from "../protocol/generated/types.js";
import type { SessionState } from "../runstate/state.js";
import { Entries } from "./entries.js";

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
  label: (name: string, value: string): string => `label:${JSON.stringify([name, value])}`,
  execution: (executionId: string): string => `execution:${executionId}`,
} as const;

/** Together these index every session that `runStates` lists. */
export const ACTIVE_FACETS = [Facet.bound, Facet.state("running"), Facet.state("requires_action"), Facet.state("done")];

export function facetsOf({ listed, agentId, state, labels, executionId }: SessionState): string[] {
  const bound = agentId === null ? [] : [Facet.bound];
  if (!listed) return [Facet.unlisted, ...bound];
  return [
    Facet.listed,
    Facet.state(state),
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

/** Latest activity first. */
export function* sessionsWith(journal: JournalReader, facet: string): Generator<StoredSession> {
  for (const { log } of journal.index(facet)) {
    const session = sessionAt(journal, log);
    if (session) yield session;
  }
}

export function linkLogs(transaction: Transaction, sessionLog: LogKey, agentLog: LogKey): void {
  Entries.link.put(transaction, sessionLog, agentLog, String(agentLog));
  Entries.link.put(transaction, agentLog, sessionLog, String(sessionLog));
}

/** Deletes a session, and the logs of agents that served no other. `liveAgentLogs` are still being written. */
export function removeSession(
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
