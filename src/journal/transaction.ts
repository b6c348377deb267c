import { KIB } from "../protocol/limits.js";
import { endOf, lengthOf, type Span } from "../protocol/span.js";
import type { Database } from "./database.js";
import { JournalError } from "./errors.js";
import { entryKey, headKey, indexKey, type LogKey, MAX_NUMBER, nameKey, runKey } from "./keys.js";
import type { Head, JournalReader } from "./reader.js";
import { decodeRun, encodeJson, encodeRun } from "./records.js";

/** A page of history costs one or two runs to read. */
const MAX_RUN_BYTES = 128 * KIB;
/** At a model's pace each commit has one frame. Packed, they take a fraction of their size; alone, more than it. */
const MAX_LOOSE_BYTES = 16 * KIB;
/** Many sessions that stream in step are all due at once, which would make one commit very slow. */
const CHORES_IN_A_COMMIT = 3;
const LAST_ENTRY_KIND = 255;

const EMPTY_HEAD: Head = {
  firstSequence: 0,
  nextSequence: 0,
  lastActivityAt: 0,
  storedBytes: 0,
  looseFrom: 0,
  looseBytes: 0,
  facets: [],
  indexedAt: 0,
};

/** The writes of one commit. Reads through the journal see them at once. */
export class Transaction {
  #chores = 0;

  constructor(
    private readonly database: Database,
    readonly journal: JournalReader,
  ) {}

  /** Asks for room in this commit for work that can wait for a later one. */
  takeOnChore(): boolean {
    return ++this.#chores <= CHORES_IN_A_COMMIT;
  }

  /** Makes a log, or renews a removed one. `firstSequence` is for a copy of a log that did not start at 0. */
  create(log: LogKey, name: string | undefined, createdAt: number, firstSequence = 0): void {
    if (name !== undefined) this.name(log, name);
    const next = Math.max(firstSequence, this.#head(log).nextSequence);
    this.#put(headKey(log), {
      ...EMPTY_HEAD,
      firstSequence: next,
      nextSequence: next,
      looseFrom: next,
      lastActivityAt: createdAt,
    });
  }

  name(log: LogKey, name: string): void {
    this.#put(nameKey(name), log);
  }

  /** `spans` must continue the log. `pack` says that no more are expected soon. */
  append(log: LogKey, spans: readonly Span[], pack: boolean): void {
    const [first, last] = [spans[0], spans.at(-1)];
    if (!first || !last) return;
    const head = this.#head(log);
    if (first.sequence !== head.nextSequence) throw new Error(`frame ${first.sequence} does not continue log ${log}`);
    const bytes = spans.reduce((sum, span) => sum + lengthOf(span), head.looseBytes);
    const isDue = pack || bytes >= MAX_RUN_BYTES || (bytes >= MAX_LOOSE_BYTES && this.takeOnChore());
    if (!isDue) {
      const written = this.#putRun(log, spans, false);
      head.looseBytes += written;
      head.storedBytes += written;
    } else {
      head.storedBytes += this.#pack(log, head, spans) - head.looseBytes;
      head.looseBytes = 0;
      head.looseFrom = endOf(spans);
    }
    this.#put(headKey(log), { ...head, nextSequence: endOf(spans), lastActivityAt: last.recordedAt });
  }

  put(log: LogKey, kind: number, name: string | undefined, value: unknown): void {
    this.#put(entryKey(log, kind, name), value);
  }

  remove(log: LogKey, kind: number, name?: string): void {
    this.database.removeSync(entryKey(log, kind, name));
  }

  /** Lists the log under these facets, at the time of its last activity, and under no others. */
  index(log: LogKey, facets: string[]): void {
    const head = this.#head(log);
    const time = head.lastActivityAt;
    if (head.indexedAt === time && JSON.stringify(head.facets) === JSON.stringify(facets)) return;
    for (const facet of head.facets) this.database.removeSync(indexKey(facet, { time: head.indexedAt, log }));
    for (const facet of facets) this.database.putSync(indexKey(facet, { time, log }), Buffer.alloc(0));
    this.#put(headKey(log), { ...head, facets, indexedAt: time });
  }

  /** Removes a log's frames, entries and listings. Its numbering is kept. */
  clear(log: LogKey): void {
    this.index(log, []);
    this.#removeRange(runKey(log, 0), runKey(log, MAX_NUMBER));
    this.#removeRange(entryKey(log, 0), entryKey(log, LAST_ENTRY_KIND));
    this.create(log, undefined, 0);
  }

  /** Removes every trace of a log that has no name, so whose numbering cannot come back. */
  drop(log: LogKey): void {
    this.clear(log);
    this.database.removeSync(headKey(log));
  }

  #pack(log: LogKey, head: Head, spans: readonly Span[]): number {
    const loose = head.looseBytes === 0 ? [] : this.#takeLoose(log, head);
    let [run, runBytes, written] = [loose, head.looseBytes, 0];
    for (const span of spans) {
      const length = lengthOf(span);
      if (run.length > 0 && runBytes + length > MAX_RUN_BYTES) {
        written += this.#putRun(log, run, true);
        [run, runBytes] = [[], 0];
      }
      run.push(span);
      runBytes += length;
    }
    return written + this.#putRun(log, run, true);
  }

  /** Damaged ones are left where they are: one bad record must not fail every commit from then on. */
  #takeLoose(log: LogKey, head: Head): Span[] {
    const range = this.database.getRange({ start: runKey(log, head.looseFrom), end: runKey(log, MAX_NUMBER) });
    let runs: Span[][];
    try {
      runs = Array.from(range, ({ key, value }) => decodeRun(key, value));
    } catch (error) {
      if (error instanceof JournalError) return [];
      throw error;
    }
    const starts = [...runs.map((run) => (run[0] as Span).sequence), head.nextSequence];
    if (runs.some((run, index) => endOf(run) !== starts[index + 1])) return [];
    for (const start of starts.slice(0, -1)) this.database.removeSync(runKey(log, start));
    return runs.flat();
  }

  #putRun(log: LogKey, spans: readonly Span[], compress: boolean): number {
    const key = runKey(log, (spans[0] as Span).sequence);
    const value = encodeRun(key, spans, compress);
    this.database.putSync(key, value);
    return value.length;
  }

  #head(log: LogKey): Head {
    return this.journal.head(log) ?? { ...EMPTY_HEAD };
  }

  #put(key: Buffer, value: unknown): void {
    this.database.putSync(key, encodeJson(key, value));
  }

  #removeRange(start: Buffer, end: Buffer): void {
    for (const key of Array.from(this.database.getKeys({ start, end }))) this.database.removeSync(key);
  }
}
