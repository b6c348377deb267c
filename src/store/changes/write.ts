// Appends to the change log, and lets its oldest changes go.
import type { ChangeBounds } from "../../journal/change-tables.js";
import { unlessDamaged } from "../../journal/errors.js";
import type { Transaction } from "../../journal/transaction.js";
import type { Change, JsonObject, Labels } from "../../protocol/generated/types.js";
import type { ChangeDetails } from "../../runstate/changes.js";
import { KIND_NUMBERS, type StoredChange, TEXT_FIELDS } from "./records.js";
import { putUsage } from "./usage.js";

const HOUR_MS = 3_600_000;
/** A change is kept while it is within both limits. */
const KEPT = { ms: 90 * 24 * HOUR_MS, changes: 1_000_000 };
/** How far the oldest change gets past a limit before any goes. Each expiry costs pages, so it takes many at once. */
const SLACK = { ms: HOUR_MS, changes: 500 };
/** How many more changes than it adds one commit may remove. A long backlog goes over several commits. */
const MAX_NET_EXPIRY = 1000;

/** Whose changes they are, and when. */
export interface ChangeSubject {
  at: number;
  sessionId: string;
  /** Those of its top-level session. */
  labels: Labels;
}

export type NewChange = ChangeSubject & ChangeDetails;

export const changesOf = ({ at, sessionId, labels }: ChangeSubject, details: readonly ChangeDetails[]): NewChange[] =>
  details.map((change) => Object.assign({ at, kind: change.kind, sessionId, labels }, change));

function put(transaction: Transaction, cursor: number, change: NewChange): void {
  const { changes } = transaction;
  const { at, kind, sessionId, labels } = change;
  const stored: JsonObject = { ...change };
  const text: JsonObject = {};
  for (const field of TEXT_FIELDS[kind] ?? []) [text[field], stored[field]] = [stored[field], null];
  changes.put(cursor, KIND_NUMBERS[kind], stored);
  if (kind in TEXT_FIELDS) changes.putText(sessionId, cursor, text);
  if (change.kind !== "turnEnded") return;
  putUsage(transaction, { cursor, at, sessionId, labels, engine: change.engine, ...change.usage });
}

/** The newest change always stays, since the next cursor is read from it. */
function expire(transaction: Transaction, first: number, newest: Change, most: number): void {
  const { journal, changes } = transaction;
  const isPast = (cursor: number, at: number, slack: typeof SLACK): boolean =>
    newest.cursor - cursor >= KEPT.changes + slack.changes || newest.at - at > KEPT.ms + slack.ms;
  for (let cursor = first; cursor < Math.min(newest.cursor, first + most); cursor++) {
    const change = unlessDamaged(() => journal.changes.get<StoredChange>(cursor));
    // A damaged change is of no use to a reader, and must not keep the later ones for ever.
    if (!change) changes.remove(cursor, Object.values(KIND_NUMBERS), undefined);
    else if (!isPast(cursor, change.at, cursor === first ? SLACK : { ms: 0, changes: 0 })) return;
    else changes.remove(cursor, [KIND_NUMBERS[change.kind]], change.kind in TEXT_FIELDS ? change.sessionId : undefined);
  }
}

/** Gives each change the next cursor. That is read in the transaction, so a commit that fails leaves no hole. */
export class ChangeAppender {
  readonly #bounds: ChangeBounds;
  readonly #appended: Change[] = [];

  constructor(private readonly transaction: Transaction) {
    this.#bounds = transaction.journal.changes.bounds();
  }

  append(change: NewChange): void {
    const cursor = this.#bounds.last + 1 + this.#appended.length;
    put(this.transaction, cursor, change);
    const { formerLabels: _, ...shown } = change;
    this.#appended.push({ cursor, ...shown });
  }

  /** Lets old changes expire, and returns the new ones. */
  finish(): Change[] {
    const newest = this.#appended.at(-1);
    if (newest) expire(this.transaction, this.#bounds.first, newest, this.#appended.length + MAX_NET_EXPIRY);
    return this.#appended;
  }
}

export function appendChanges(transaction: Transaction, changes: readonly NewChange[]): Change[] {
  const appender = new ChangeAppender(transaction);
  for (const change of changes) appender.append(change);
  return appender.finish();
}
