// One keyspace, divided by the first byte. A commit then rewrites one tree's root, not one for each table.
import { createHash } from "node:crypto";

/** Our own number for a session or an agent's log: ids from agents can be of any length and hold any byte. */
export type LogKey = number;

/** Holds what belongs to no log. */
export const JOURNAL_WIDE: LogKey = 0;

const Table = {
  meta: 1,
  name: 2,
  head: 3,
  entry: 4,
  index: 5,
  run: 6,
  batch: 7,
  change: 8,
  changeKind: 9,
  changeText: 10,
  turnUsage: 11,
  dayUsage: 12,
} as const;

const LOG_BYTES = 4;
const NUMBER_BYTES = 6;
const DIGEST_BYTES = 16;
export const MAX_NUMBER = 2 ** (8 * NUMBER_BYTES) - 1;

/** Hashes UTF-16, since UTF-8 would make all lone surrogates alike. */
const digest = (name: string): Buffer =>
  createHash("sha256").update(name, "utf16le").digest().subarray(0, DIGEST_BYTES);

function logPrefix(table: number, log: LogKey, moreBytes: number): Buffer {
  const key = Buffer.allocUnsafe(1 + LOG_BYTES + moreBytes);
  key[0] = table;
  key.writeUInt32BE(log, 1);
  return key;
}

const TABLES: ReadonlySet<number | undefined> = new Set(Object.values(Table));
export const isJournalKey = (key: Buffer): boolean => TABLES.has(key[0]);

export const META_KEY: Buffer = Buffer.of(Table.meta);

export const nameKey = (name: string): Buffer => Buffer.concat([Buffer.of(Table.name), digest(name)]);

export const headKey = (log: LogKey): Buffer => logPrefix(Table.head, log, 0);
export const HEAD_RANGE = { start: Buffer.of(Table.head), end: Buffer.of(Table.head + 1) };
export const logOf = (key: Buffer): LogKey => key.readUInt32BE(1);

export function entryKey(log: LogKey, kind: number, name?: string): Buffer {
  const key = logPrefix(Table.entry, log, name === undefined ? 1 : 1 + DIGEST_BYTES);
  key[1 + LOG_BYTES] = kind;
  if (name !== undefined) digest(name).copy(key, 2 + LOG_BYTES);
  return key;
}

export function runKey(log: LogKey, firstSequence: number): Buffer {
  const key = logPrefix(Table.run, log, NUMBER_BYTES);
  key.writeUIntBE(firstSequence, 1 + LOG_BYTES, NUMBER_BYTES);
  return key;
}

export const sequenceOf = (key: Buffer): number => key.readUIntBE(1 + LOG_BYTES, NUMBER_BYTES);

export function batchKey(batch: number): Buffer {
  const key = Buffer.allocUnsafe(1 + NUMBER_BYTES);
  key[0] = Table.batch;
  key.writeUIntBE(batch, 1, NUMBER_BYTES);
  return key;
}
export const BATCH_RANGE = { start: Buffer.of(Table.batch), end: Buffer.of(Table.batch + 1) };
export const batchOf = (key: Buffer): number => key.readUIntBE(1, NUMBER_BYTES);

/** A place in an index, which is ordered by time. */
export interface IndexPosition {
  time: number;
  log: LogKey;
}

export function indexKey(facet: string, { time, log }: IndexPosition): Buffer {
  const position = Buffer.allocUnsafe(NUMBER_BYTES + LOG_BYTES);
  position.writeUIntBE(time, 0, NUMBER_BYTES);
  position.writeUInt32BE(log, NUMBER_BYTES);
  return Buffer.concat([Buffer.of(Table.index), digest(facet), position]);
}

export const INDEX_RANGE = { start: Buffer.of(Table.index), end: Buffer.of(Table.index + 1) };

export const positionOf = (key: Buffer): IndexPosition => ({
  time: key.readUIntBE(1 + DIGEST_BYTES, NUMBER_BYTES),
  log: key.readUInt32BE(1 + DIGEST_BYTES + NUMBER_BYTES),
});

function numberBytes(number: number): Buffer {
  const bytes = Buffer.allocUnsafe(NUMBER_BYTES);
  bytes.writeUIntBE(number, 0, NUMBER_BYTES);
  return bytes;
}

// Each key of the change log's tables ends in a cursor, but for those of a day's usage.
export const changeKey = (cursor: number): Buffer => Buffer.concat([Buffer.of(Table.change), numberBytes(cursor)]);
export const changeKindKey = (kind: number, cursor: number): Buffer =>
  Buffer.concat([Buffer.of(Table.changeKind, kind), numberBytes(cursor)]);
export const changeTextKey = (subject: string, cursor: number): Buffer =>
  Buffer.concat([Buffer.of(Table.changeText), digest(subject), numberBytes(cursor)]);
export const turnUsageKey = (at: number, cursor: number): Buffer =>
  Buffer.concat([Buffer.of(Table.turnUsage), numberBytes(at), numberBytes(cursor)]);
export const dayUsageKey = (day: number, subject?: string): Buffer =>
  Buffer.concat([Buffer.of(Table.dayUsage), numberBytes(day), subject === undefined ? Buffer.of() : digest(subject)]);
export const cursorOf = (key: Buffer): number => key.readUIntBE(key.length - NUMBER_BYTES, NUMBER_BYTES);
