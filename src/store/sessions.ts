// Sessions as the journal holds them. The runtime and the offline tools both go through here.
import { unlessDamaged } from "../journal/errors.js";
import type { LogKey } from "../journal/keys.js";
import type { Head, JournalReader } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { Attention, State } from "../protocol/generated/types.js";
import { attentionOf } from "../runstate/attention.js";
import { afterRestart } from "../runstate/restart.js";
import type { SessionState } from "../runstate/state.js";
import { Entries } from "./entries.js";

export interface StoredSession {
  log: LogKey;
  head: Head;
  state: SessionState;
}

/** Turns a session as it is stored into the session as it is shown. */
export type SessionView = (session: StoredSession) => StoredSession;

/** A session whose agent has gone without the journal saying so, as the runtime will find it. */
export const viewAfterRestart: SessionView = (session) => {
  return { ...session, state: afterRestart(session.state, session.head.lastActivityAt) };
};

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
  creation: (creationKey: string): string => `creation:${creationKey}`,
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
  const { listed, agentId, state, labels, executionId, creationKey } = session;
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
    ...(creationKey === null ? [] : [Facet.creation(creationKey)]),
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

export function linkLogs(transaction: Transaction, sessionLog: LogKey, agentLog: LogKey): void {
  Entries.link.put(transaction, sessionLog, agentLog, String(agentLog));
  Entries.link.put(transaction, agentLog, sessionLog, String(sessionLog));
}
