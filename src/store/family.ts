// A session with its subagents' sessions, as a deletion takes them. Any record of theirs may be damaged.
import { unlessDamaged } from "../journal/errors.js";
import type { LogKey } from "../journal/keys.js";
import type { JournalReader } from "../journal/reader.js";
import { sessionIdOf, updateOf } from "../protocol/acp.js";
import { asObject, tryParse } from "../protocol/json.js";
import { endOf } from "../protocol/span.js";
import { newSession, type SessionState } from "../runstate/state.js";
import { Entries } from "./entries.js";
import { Facet, type StoredSession } from "./sessions.js";

const SUBAGENT_UPDATE = "subagent_update";

export interface Member extends Pick<StoredSession, "log" | "state"> {
  /** Its state cannot be read, and `state` is a blank one. */
  isDamaged?: boolean;
}

const stateAt = (journal: JournalReader, log: LogKey): SessionState | undefined =>
  unlessDamaged(() => Entries.state.get(journal, log));

/** Looks at every session, but only if the record of this one's name is damaged. */
function logOf(journal: JournalReader, sessionId: string): LogKey | undefined {
  const named = unlessDamaged(() => ({ log: journal.logNamed(sessionId) }));
  return named ? named.log : journal.logs().find((log) => stateAt(journal, log)?.sessionId === sessionId);
}

export function findMember(journal: JournalReader, sessionId: string): Member | undefined {
  const log = logOf(journal, sessionId);
  if (log === undefined) return undefined;
  const state = stateAt(journal, log);
  if (state) return { log, state };
  const facets = unlessDamaged(() => journal.head(log))?.facets ?? [];
  const isDeleted = facets.length === 0 && unlessDamaged(() => Entries.tombstone.get(journal, log)) !== undefined;
  if (isDeleted) return undefined;
  return { log, state: { ...newSession(sessionId, 0), listed: facets.includes(Facet.listed) }, isDamaged: true };
}

/** The logs of the agents that a session was on. Links go both ways, so a damaged one is found from its other end. */
export function agentLogsOf(journal: JournalReader, log: LogKey): LogKey[] {
  const isLinked = (other: LogKey): boolean =>
    unlessDamaged(() => Entries.link.get(journal, other, String(log))) !== undefined;
  return (
    unlessDamaged(() => Entries.link.all(journal, log)) ??
    Array.from(journal.index(Facet.agentLogs), (position) => position.log).filter(isLinked)
  );
}

/** Read from its own frames, which an import keeps too, so the number of other sessions costs nothing. */
function announcedBy(journal: JournalReader, log: LogKey): Member[] {
  const { firstSequence = 0, nextSequence = 0 } = journal.head(log) ?? {};
  const ids = new Set<string | undefined>();
  for (let next = firstSequence; next < nextSequence; ) {
    const spans = journal.spansFrom(log, next);
    for (const span of spans) {
      const update = !span.series && span.line.includes(SUBAGENT_UPDATE) && updateOf(asObject(tryParse(span.line)));
      if (update && update.sessionUpdate === SUBAGENT_UPDATE) ids.add(sessionIdOf(update));
    }
    next = endOf(spans);
  }
  return [...ids].flatMap((id) => (id === undefined ? [] : (findMember(journal, id) ?? [])));
}

const everySession = (journal: JournalReader): Member[] =>
  journal.logs().flatMap((log) => {
    const state = stateAt(journal, log);
    return state ? { log, state } : [];
  });

/** An agent may announce any id. Where the state no longer says whose it is, a subagent's is one that no host opened. */
const isChild = (journal: JournalReader, { log, state, isDamaged }: Member, parent: Member): boolean =>
  isDamaged
    ? unlessDamaged(() => Entries.origin.get(journal, log)?.openParams.cwd === undefined) === true
    : state.parentSessionId === parent.state.sessionId;

/** The session, and then its subagents at any depth. Imports can make two sessions each other's parent. */
export function familyOf(journal: JournalReader, session: Member): Member[] {
  const family = new Map([[session.log, session]]);
  for (const parent of family.values()) {
    for (const other of unlessDamaged(() => announcedBy(journal, parent.log)) ?? everySession(journal)) {
      if (!family.has(other.log) && isChild(journal, other, parent)) family.set(other.log, other);
    }
  }
  return [...family.values()];
}
