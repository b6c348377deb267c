import type { LogKey } from "../journal/keys.js";
import type { Head } from "../journal/reader.js";
import type { Transaction } from "../journal/transaction.js";
import type { Frame } from "../protocol/frame.js";
import { frameCount, type Series, type Span } from "../protocol/span.js";
import type { Entry } from "../store/entries.js";
import type { Writer } from "./committer.js";
import type { Core } from "./core.js";

/** Keeping every index exact would double the cost of a commit at a model's pace. */
const REINDEX_AFTER_MS = 1000;

export type FrameFields = Omit<Frame, "sequence" | "recordedAt"> & { series?: Series | undefined };

/** The open end of one log: it numbers frames, and holds them and changed entries until the next commit. */
export abstract class LogWriter implements Writer {
  nextSequence: number;
  lastActivityAt: number;
  /** No more frames are expected soon. */
  protected isAtRest = false;
  protected mustReindex = false;
  #indexedAt: number;
  #spans: Span[] = [];
  #entries = new Map<Entry<unknown>, Map<string | undefined, unknown>>();

  constructor(
    protected readonly core: Core,
    readonly log: LogKey,
    private readonly name: string | undefined,
    head: Head | undefined,
    private isNew: boolean,
  ) {
    this.nextSequence = head?.nextSequence ?? 0;
    this.lastActivityAt = isNew || !head ? core.clock.now() : head.lastActivityAt;
    this.#indexedAt = head?.indexedAt ?? 0;
  }

  protected abstract facets(): string[];

  append({ direction, kind, line, replay, aside, actor, series }: FrameFields): Span {
    const recordedAt = this.core.clock.now();
    const sequence = this.nextSequence;
    const span: Span = series
      ? { sequence, recordedAt, direction, kind, series, replay, aside, actor }
      : { sequence, recordedAt, direction, kind, line, replay, aside, actor };
    this.nextSequence += frameCount(span);
    this.lastActivityAt = recordedAt;
    if (this.#spans.push(span) === 1) this.core.committer.add(this);
    return span;
  }

  /** Sees what has been put, whether or not it is committed. */
  get<Value>(entry: Entry<Value>, name?: string): Value | undefined {
    const staged = this.#entries.get(entry);
    return staged?.has(name) ? (staged.get(name) as Value | undefined) : entry.get(this.core.journal, this.log, name);
  }

  /** `undefined` removes the entry. */
  put<Value>(entry: Entry<Value>, value: Value | undefined, name?: string): void {
    this.#entries.set(entry, (this.#entries.get(entry) ?? new Map()).set(name, value));
    this.core.committer.add(this);
  }

  /** Brings its place in the indexes up to date with the next commit. */
  reindex(): void {
    if (this.#indexedAt === this.lastActivityAt) return;
    this.mustReindex = true;
    this.core.committer.add(this);
  }

  write(transaction: Transaction): void {
    if (this.isNew) transaction.create(this.log, this.name, this.lastActivityAt);
    transaction.append(this.log, this.#spans, this.isAtRest);
    for (const [entry, values] of this.#entries) {
      for (const [name, value] of values) {
        if (value === undefined) entry.remove(transaction, this.log, name);
        else entry.put(transaction, this.log, value, name);
      }
    }
    const isStale = this.lastActivityAt - this.#indexedAt >= REINDEX_AFTER_MS;
    this.mustReindex ||= this.isNew || this.isAtRest || (isStale && transaction.admitDeferredWork());
    if (this.mustReindex) transaction.index(this.log, this.facets());
  }

  onCommitted(): void {
    if (this.mustReindex) this.#indexedAt = this.lastActivityAt;
    this.isNew = this.isAtRest = this.mustReindex = false;
    this.#spans = [];
    this.#entries.clear();
  }
}
