// Stored sessions as `listSessions` and `getSession` show them.
import { unlessDamaged } from "../journal/errors.js";
import type { IndexPosition } from "../journal/keys.js";
import type { JournalReader } from "../journal/reader.js";
import { invalidParams } from "../protocol/errors.js";
import type { ParamsOf, ResultOf, SessionDetail, SessionRow } from "../protocol/generated/types.js";
import { attentionOf } from "../runstate/attention.js";
import { unenforcedLimits } from "../runstate/budget.js";
import { EMPTY_CATALOG } from "../runstate/catalog.js";
import { type Presence, toRunState } from "../runstate/run-state.js";
import type { SessionState } from "../runstate/state.js";
import { activeMsAt } from "../runstate/usage.js";
import { topLevelOf } from "./ancestry.js";
import { Entries } from "./entries.js";
import { Facet, type SessionView, type StoredSession, sessionAt } from "./sessions.js";

const DEFAULT_PAGE_ROWS = 100;
const MAX_PAGE_ROWS = 1000;

export interface RowOptions {
  viewer?: string | undefined;
  presenceOf?: ((sessionId: string) => Presence) | undefined;
}

export interface ListOptions extends Pick<RowOptions, "presenceOf"> {
  view?: SessionView;
  /** Outside a runtime the indexes may be of format 1, or from before a crash. */
  isOffline?: boolean;
}

export function sessionRow(journal: JournalReader, session: StoredSession, options: RowOptions = {}): SessionRow {
  const { log, head, state } = session;
  const { viewer, presenceOf } = options;
  const seen =
    viewer === undefined
      ? undefined
      : (unlessDamaged(() => Entries.viewerMark.get(journal, log, viewer))?.turnsEnded ?? 0);
  return {
    ...toRunState(state, head.lastActivityAt, presenceOf?.(state.sessionId)),
    engine: state.engine,
    labels: state.labels,
    createdAt: state.createdAt,
    lastSequence: head.nextSequence - 1,
    ...(seen !== undefined && { unread: state.turnsEnded - seen }),
  };
}

export function sessionDetail(
  journal: JournalReader,
  session: StoredSession,
  options: RowOptions & { now: number; followers: string[] },
): SessionDetail {
  const { totals, metrics, continues, continuedBy } = session.state;
  const { tokens, cost, currency, contextUsed, contextSize } = totals;
  const { commands, configOptions, modes } = Entries.catalog.get(journal, session.log) ?? EMPTY_CATALOG;
  const { budget, permissions } = topLevelOf(journal, session.state).settings;
  return {
    ...sessionRow(journal, session, options),
    protocolVersion: Entries.origin.get(journal, session.log)?.abilities?.protocolVersion ?? null,
    usage: { tokens, cost, currency, contextUsed, contextSize, activeSeconds: activeMsAt(totals, options.now) / 1000 },
    metrics,
    commands,
    configOptions,
    modes,
    followers: options.followers,
    budget: { ...budget, unenforced: unenforcedLimits(totals, budget) },
    permissions,
    continues,
    continuedBy,
  };
}

function readCursor(cursor: string): IndexPosition {
  const [, time, log] = /^(\d{1,14})\.(\d{1,9})$/.exec(cursor) ?? [];
  if (!time) throw invalidParams("cursor must be the nextCursor of an earlier page");
  return { time: Number(time), log: Number(log) };
}

function narrowestIndex({ attention, state, labels = {} }: ParamsOf<"listSessions">, isOffline = false): string {
  const [label] = Object.entries(labels);
  if (attention && !isOffline) return Facet.attention(attention);
  if (label) return Facet.label(...label);
  return state && !isOffline ? Facet.state(state) : Facet.listed;
}

/** Reads one index, so a page costs the same however many sessions there are. */
export function listSessions(
  journal: JournalReader,
  query: ParamsOf<"listSessions">,
  { presenceOf, view, isOffline }: ListOptions = {},
): ResultOf<"listSessions"> {
  const { state, attention, viewer, cursor, limit = DEFAULT_PAGE_ROWS } = query;
  const labels = Object.entries(query.labels ?? {});
  const facet = narrowestIndex(query, isOffline);
  const changeCursor = journal.changes.bounds().last;
  const matches = (found: SessionState): boolean =>
    (state === undefined || found.state === state) &&
    (attention === undefined || attentionOf(found) === attention) &&
    labels.every(([name, value]) => found.labels[name] === value);
  const sessions: SessionRow[] = [];
  let nextCursor: string | null = null;
  for (const { time, log } of journal.index(facet, cursor === undefined ? undefined : readCursor(cursor))) {
    const stored = unlessDamaged(() => sessionAt(journal, log));
    const session = stored && (view?.(stored) ?? stored);
    if (!session || !matches(session.state)) continue;
    if (sessions.length >= Math.min(limit, MAX_PAGE_ROWS)) return { sessions, nextCursor, changeCursor };
    sessions.push(sessionRow(journal, session, { viewer, presenceOf }));
    nextCursor = `${time}.${log}`;
  }
  return { sessions, nextCursor: null, changeCursor };
}
