// At a model's pace a commit has one frame for each of many logs. Filed under their logs, they would cost a page each.
// So a commit writes them as one batch, and they move to their logs later, packed. Until then they are a log's tail.
import { lengthOf, type Span } from "../protocol/span.js";
import type { Database } from "./database.js";
import { JournalError } from "./errors.js";
import { BATCH_RANGE, batchKey, batchOf, type LogKey } from "./keys.js";
import { decodeBatch } from "./records.js";

export interface Tail {
  /** Never empty. */
  pieces: { batch: number; spans: readonly Span[]; length: number }[];
  /** Of all its lines. */
  length: number;
}

export function spansOf(tail: Tail | undefined): Span[] {
  const all: Span[] = [];
  for (const { spans } of tail?.pieces ?? []) for (const span of spans) all.push(span);
  return all;
}

export const lastSpansOf = ({ pieces }: Tail): readonly Span[] => pieces[pieces.length - 1]?.spans ?? [];

/** What the stored batches hold, by log. The writer keeps them few and small. */
export class Tails {
  readonly byLog = new Map<LogKey, Tail>();
  /** The size of each batch, oldest first. */
  readonly batches = new Map<number, number>();
  bytes = 0;
  /** A batch could not be read. Its frames are missing from their logs. */
  damage: JournalError | undefined;
  highestLog: LogKey = 0;
  #lastBatch = 0;

  /** Catches up with the batches that have been written and removed since the last call. */
  load(database: Database): this {
    const [oldest = Number.POSITIVE_INFINITY] = Array.from(database.getKeys({ ...BATCH_RANGE, limit: 1 }), batchOf);
    if (this.release(oldest).length > 0) {
      for (const log of this.byLog.keys()) this.#dropWhile(log, ({ batch }) => batch < oldest);
    }
    for (const { key, value } of database.getRange({ start: batchKey(this.#lastBatch + 1), end: BATCH_RANGE.end })) {
      this.noteBatch(batchOf(key), value.length);
      try {
        for (const [log, spans] of decodeBatch(key, value)) this.add(log, batchOf(key), spans);
      } catch (error) {
        if (!(error instanceof JournalError)) throw error;
        this.damage ??= error;
      }
    }
    return this;
  }

  noteBatch(batch: number, bytes: number): void {
    this.#lastBatch = batch;
    this.batches.set(batch, bytes);
    this.bytes += bytes;
  }

  /** Returns the length of the tail. */
  add(log: LogKey, batch: number, spans: readonly Span[]): number {
    const length = spans.reduce((sum, span) => sum + lengthOf(span), 0);
    const tail = this.byLog.get(log) ?? { pieces: [], length: 0 };
    tail.pieces.push({ batch, spans, length });
    tail.length += length;
    this.byLog.set(log, tail);
    this.highestLog = Math.max(this.highestLog, log);
    return tail.length;
  }

  /** A batch stays until all its logs are packed, so it may hold frames from before `sequence`, which are. */
  from(log: LogKey, sequence: number): Tail | undefined {
    this.#dropWhile(log, ({ spans }) => (spans[0] as Span).sequence < sequence);
    return this.byLog.get(log);
  }

  /** The tail that needs the oldest batch. */
  oldest(): { log: LogKey; batch: number } | undefined {
    let oldest: { log: LogKey; batch: number } | undefined;
    for (const [log, { pieces }] of this.byLog) {
      const batch = pieces[0]?.batch as number;
      if (!oldest || batch < oldest.batch) oldest = { log, batch };
    }
    return oldest;
  }

  /** Forgets the batches before this one, and returns them. */
  release(before: number): number[] {
    const released: number[] = [];
    for (const [batch, bytes] of this.batches) {
      if (batch >= before) break;
      released.push(batch);
      this.batches.delete(batch);
      this.bytes -= bytes;
    }
    return released;
  }

  #dropWhile(log: LogKey, isGone: (piece: Tail["pieces"][number]) => boolean): void {
    const tail = this.byLog.get(log);
    while (tail?.pieces[0] && isGone(tail.pieces[0])) tail.length -= tail.pieces.shift()?.length ?? 0;
    if (tail?.pieces.length === 0) this.byLog.delete(log);
  }
}
