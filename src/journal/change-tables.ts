// The tables of the change log. What a change says is the store's business; here it is a value under a cursor.
import type { Database } from "./database.js";
import { changeKey, changeKindKey, changeTextKey, cursorOf, dayUsageKey, MAX_NUMBER, turnUsageKey } from "./keys.js";
import { decodeJson, readJson } from "./records.js";
import type { Writes } from "./writes.js";

export interface ChangeBounds {
  /** The oldest cursor that is kept; 1 in an empty log. */
  first: number;
  /** 0 in an empty log. */
  last: number;
}

export class ChangeTables {
  constructor(private readonly database: Database) {}

  bounds(): ChangeBounds {
    const [lowest, highest] = [changeKey(0), changeKey(MAX_NUMBER)];
    const [first = 1] = Array.from(this.database.getKeys({ start: lowest, end: highest, limit: 1 }), cursorOf);
    const newest = this.database.getKeys({ start: highest, end: lowest, reverse: true, limit: 1 });
    const [last = 0] = Array.from(newest, cursorOf);
    return { first, last };
  }

  get<Value>(cursor: number): Value | undefined {
    return readJson(this.database, changeKey(cursor));
  }

  text<Value>(subject: string, cursor: number): Value | undefined {
    return readJson(this.database, changeTextKey(subject, cursor));
  }

  /** The first `limit` cursors of one kind after `after`. */
  cursorsOf(kind: number, after: number, limit: number): number[] {
    const range = { start: changeKindKey(kind, after + 1), end: changeKindKey(kind, MAX_NUMBER), limit };
    return Array.from(this.database.getKeys(range), cursorOf);
  }

  /** The usage of each turn that ended from one time up to another, `limit` turns at a time. */
  turnUsage<Value>(from: number, to: number, limit: number): Generator<Value[]> {
    return this.#pages(turnUsageKey(from, 0), turnUsageKey(to, 0), limit);
  }

  /** The same for the sums of days. */
  dayUsage<Value>(from: number, to: number, limit: number): Generator<Value[]> {
    return this.#pages(dayUsageKey(from), dayUsageKey(to), limit);
  }

  dayUsageOf<Value>(day: number, subject: string): Value | undefined {
    return readJson(this.database, dayUsageKey(day, subject));
  }

  *#pages<Value>(first: Buffer, end: Buffer, limit: number): Generator<Value[]> {
    for (let start: Buffer | undefined = first; start; ) {
      const records: { key: Buffer; value: Buffer }[] = Array.from(
        this.database.getRange({ start, end, limit: limit + 1 }),
      );
      start = records[limit]?.key;
      if (records.length > 0) yield records.slice(0, limit).map(({ key, value }) => decodeJson<Value>(key, value));
    }
  }
}

export class ChangeTableWrites {
  constructor(private readonly writes: Writes) {}

  put(cursor: number, kind: number, value: unknown): void {
    this.writes.putJson(changeKey(cursor), value);
    this.writes.putKey(changeKindKey(kind, cursor));
  }

  /** Text is filed by its subject, so that all of one subject's can be erased without rewriting a change. */
  putText(subject: string, cursor: number, value: unknown): void {
    this.writes.putJson(changeTextKey(subject, cursor), value);
  }

  putUsage(at: number, cursor: number, value: unknown): void {
    this.writes.putJson(turnUsageKey(at, cursor), value);
  }

  putDayUsage(day: number, subject: string, value: unknown): void {
    this.writes.putJson(dayUsageKey(day, subject), value);
  }

  eraseText(subject: string): void {
    this.writes.removeRange(changeTextKey(subject, 0), changeTextKey(subject, MAX_NUMBER));
  }

  /** A damaged change may be of any of several `kinds`, and has no known subject. */
  remove(cursor: number, kinds: readonly number[], subject: string | undefined): void {
    this.writes.remove(changeKey(cursor));
    for (const kind of kinds) this.writes.remove(changeKindKey(kind, cursor));
    if (subject !== undefined) this.writes.remove(changeTextKey(subject, cursor));
  }
}
