import type { LogKey } from "../../journal/keys.js";
import type { Head, JournalReader } from "../../journal/reader.js";
import type { Transaction } from "../../journal/transaction.js";
import type { Frame } from "../../protocol/frame.js";
import { frameCount, type Series, type Span } from "../../protocol/span.js";
import type { Entry } from "../../store/entries.js";
import type { Clock } from "../clock.js";
import type { RecordedFrame } from "../observer.js";
import type { Committer } from "./committer.js";
import type { Transmission, Writer } from "./staging.js";

/** Keeping every index exact would double the cost of a commit at a model's pace. */
const REINDEX_AFTER_MS = 1000;

/** A frame that has no number yet. With a `series`, it stands for every frame of the series. */
export type FrameFields = Omit<Frame, "sequence" | "recordedAt"> & { series?: Series | undefined };

export interface LogDependencies {
  journal: JournalReader;
  committer: Committer;
  clock: Clock;
}

export interface LogStart {
  log: LogKey;
  /** What the log is found by, if anything. */
  name?: string;
  head?: Head | undefined;
  /** The next commit creates it. A deleted session's log comes back with its old head. */
  isNew: boolean;
}

/** The open end of one log: it numbers frames, and holds them and changed entries until the next commit. */
export abstract class LogWriter<Dependencies extends LogDependencies = LogDependencies> implements Writer {
  readonly log: LogKey;
  nextSequence: number;
  lastActivityAt: number;
  /** No more frames are expected soon. */
  protected isAtRest = false;
  protected mustReindex = false;
  protected isNew: boolean;
  readonly #name: string | undefined;
  #indexedAt: number;
  #spans: Span[] = [];
  readonly #entries = new Map<Entry<unknown>, Map<string | undefined, unknown>>();

  constructor(
    protected readonly dependencies: Dependencies,
    { log, name, head, isNew }: LogStart,
  ) {
    this.log = log;
    this.#name = name;
    this.isNew = isNew;
    this.nextSequence = head?.nextSequence ?? 0;
    this.lastActivityAt = isNew || !head ? dependencies.clock.now() : head.lastActivityAt;
    this.#indexedAt = head?.indexedAt ?? 0;
  }

  protected abstract facets(): string[];

  /** Numbers a frame and stages it. Until the commit, the caller may set the result's optional fields. */
  append(fields: FrameFields, about: Pick<RecordedFrame, "message" | "agentId" | "agent">): RecordedFrame {
    const { clock, committer } = this.dependencies;
    const { direction, kind, line, replay, aside, actor, series } = fields;
    const [sequence, recordedAt] = [this.nextSequence, clock.now()];
    const frame: Span = series
      ? { sequence, recordedAt, direction, kind, series, replay, aside, actor }
      : { sequence, recordedAt, direction, kind, line, replay, aside, actor };
    this.nextSequence += frameCount(frame);
    this.lastActivityAt = recordedAt;
    if (this.#spans.push(frame) === 1) committer.add(this);
    const { message, agentId, agent } = about;
    const recorded = { frame, message, agentId, agent, sessionId: this.#name };
    committer.stageFrame(recorded, this);
    return recorded;
  }

  /** Sends the line of a frame that was just appended, once that is on disk. */
  transmit(transmission: Transmission): void {
    this.dependencies.committer.stageTransmission(transmission, this);
  }

  /** Sees what has been put, whether or not it is committed. */
  get<Value>(entry: Entry<Value>, name?: string): Value | undefined {
    const staged = this.#entries.get(entry);
    if (staged?.has(name)) return staged.get(name) as Value | undefined;
    return entry.get(this.dependencies.journal, this.log, name);
  }

  /** `undefined` removes the entry. */
  put<Value>(entry: Entry<Value>, value: Value | undefined, name?: string): void {
    this.#entries.set(entry, (this.#entries.get(entry) ?? new Map()).set(name, value));
    this.dependencies.committer.add(this);
  }

  /** Brings its place in the indexes up to date with the next commit. */
  reindex(): void {
    if (this.#indexedAt === this.lastActivityAt) return;
    this.mustReindex = true;
    this.dependencies.committer.add(this);
  }

  write(transaction: Transaction): void {
    if (this.isNew) transaction.create(this.log, this.#name, this.lastActivityAt);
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

  seal(): void {
    if (this.mustReindex) this.#indexedAt = this.lastActivityAt;
    this.isNew = false;
    this.#clear();
  }

  discard(_cause: unknown): void {
    this.nextSequence = this.#spans[0]?.sequence ?? this.nextSequence;
    this.#clear();
  }

  #clear(): void {
    this.isAtRest = this.mustReindex = false;
    this.#spans = [];
    this.#entries.clear();
  }
}
