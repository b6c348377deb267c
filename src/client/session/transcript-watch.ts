// Keeps a transcript current by folding new frames onto stored items. Items do not hold all that the runtime's own fold
// knew, so they are read again where that can show: after a replay, and at the end of a turn that was joined midway.
import type { FollowedFrame, TranscriptItem } from "../../protocol/generated/types.js";
import { TranscriptFold } from "../../transcript/index.js";
import type { AcpItem } from "../acp-types.js";
import { callListener } from "../link/emitter.js";
import { ignore } from "../link/transport.js";
import type { TranscriptWatch, TranscriptWatchOptions } from "../types.js";
import { noteOf, type Tracker } from "./tracker.js";

/** A replay comes in many batches, and one read should cover them all. */
const REPLAY_POLL_MS = 100;
/** A watch with a limit reads back to the start of a running turn, but no further than this. */
const MAX_TURN_ITEMS = 1000;

const isTurnEnd = ({ kind }: TranscriptItem): boolean => kind === "turnEnd";

/** An item that has not changed stays the same object. */
const sameOr = (held: TranscriptItem | undefined, read: TranscriptItem): TranscriptItem =>
  held && JSON.stringify(held) === JSON.stringify(read) ? held : read;

export type TranscriptListener = (items: readonly AcpItem[]) => void;

type Items = readonly TranscriptItem[];

class Watch implements TranscriptWatch {
  items: readonly AcpItem[] = [];
  lastSequence = -1;
  hasEarlier = false;
  ended: Promise<void> = Promise.resolve();
  /** Begins before `items` if there is anything earlier, since new frames may change what is not shown. */
  #fold = new TranscriptFold();
  #firstShown = 0;
  /** The index in the fold at which the turn that was joined midway begins. */
  #joinedAt: number | undefined;
  #loading: Promise<void> | undefined;
  #lastWork: Promise<unknown> = Promise.resolve();
  readonly #closer = new AbortController();

  constructor(
    private readonly tracker: Tracker,
    private readonly listener: TranscriptListener,
    private readonly limit: number,
  ) {}

  async start(): Promise<void> {
    const { limit } = this;
    await this.#read(limit + 1, (items) => items.length > MAX_TURN_ITEMS || items.some(isTurnEnd));
    this.#firstShown = this.#fold.items.at(-limit)?.sequence ?? 0;
    const { signal, events } = this.tracker;
    signal.throwIfAborted();
    this.#publish();
    const off = events.on("closed", () => this.#closer.abort("closed"));
    this.ended = this.#follow()
      .then(() => (this.#closer.signal.reason === "closed" ? Promise.reject(signal.reason) : undefined))
      .finally(off);
    this.ended.catch(ignore);
  }

  loadEarlier(): Promise<void> {
    const { limit } = this;
    const hiddenIn = (items: Items): Items => items.filter(({ sequence }) => sequence < this.#firstShown);
    const hasPage = (items: Items): boolean => hiddenIn(items).length > limit;
    const load = async (): Promise<void> => {
      if (!this.hasEarlier) return;
      // Twice as much each time, so that paging through a history costs in proportion to it.
      if (!hasPage(this.#fold.items)) await this.#read(2 * this.#fold.items.length, hasPage);
      this.#firstShown = hiddenIn(this.#fold.items).at(-limit)?.sequence ?? 0;
    };
    this.#loading ??= this.#update(load).finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  readonly close = (): void => this.#closer.abort();

  [Symbol.dispose](): void {
    this.close();
  }

  /** One at a time, since a read replaces the fold. */
  #update(work: () => Promise<void>): Promise<void> {
    const done = this.#lastWork.then(work).then(() => this.#publish());
    this.#lastWork = done.catch(ignore);
    return done;
  }

  /** Replaces the fold's last items by stored ones: `count` of them, doubled until they are enough or all. */
  async #read(count: number, isEnough: (items: Items) => boolean): Promise<void> {
    const { persist, sessionId } = this.tracker;
    const limit = Number.isFinite(count) ? count : undefined;
    const { items, lastSequence } = await persist("transcript", { sessionId, limit });
    if (items.length === count && !isEnough(items)) return this.#read(count * 2, isEnough);
    const held = this.#fold.items;
    const kept = held.filter(({ sequence }) => sequence < (items[0]?.sequence ?? 0));
    const known = new Map(held.slice(kept.length).map((item) => [item.sequence, item]));
    const all = [...kept, ...items.map((item) => sameOr(known.get(item.sequence), item))];
    const turnStart = all.findLastIndex(isTurnEnd) + 1;
    this.#fold = new TranscriptFold(all);
    this.#joinedAt = turnStart < all.length ? turnStart : undefined;
    this.lastSequence = lastSequence;
  }

  /** Items that have been added meanwhile push the first ones out of a page. */
  #readAgain(from: number): Promise<void> {
    const held = this.#fold.items;
    const first = held[from]?.sequence ?? 0;
    return this.#read(held.length - from + 1, ([item]) => item !== undefined && item.sequence <= first);
  }

  /** An update with no start before it may be for a call from before the fold. */
  async #findStarts(calls: Items): Promise<void> {
    const hasStart = (items: Items, call: TranscriptItem): boolean =>
      items.some(({ kind, id, sequence }) => kind === "toolCall" && id === call.id && sequence <= call.sequence);
    if (calls.length > 0) await this.#read(calls.length, (items) => calls.every((call) => hasStart(items, call)));
  }

  async #take(batch: FollowedFrame[]): Promise<void> {
    const { persist, sessionId } = this.tracker;
    const frames = batch.filter(({ sequence }) => sequence > this.lastSequence);
    const joinedAt = this.#joinedAt;
    for (const frame of frames) this.#fold.push(frame);
    this.lastSequence = frames.at(-1)?.sequence ?? this.lastSequence;
    const unannounced = this.hasEarlier ? this.#fold.unannouncedCalls.map(({ item }) => item) : [];
    if (frames.some(({ replay }) => replay)) {
      do await new Promise((resolve) => setTimeout(resolve, REPLAY_POLL_MS));
      while (!this.#closer.signal.aborted && (await persist("getSession", { sessionId })).opening);
      await this.#readAgain(0);
    } else if (joinedAt !== undefined && frames.some((frame) => noteOf(frame, "turnEnded"))) {
      await this.#readAgain(joinedAt);
      // With a queue, the next turn has begun by now, and each turn would be read twice.
      this.#joinedAt = undefined;
    }
    await this.#findStarts(unannounced);
  }

  async #follow(): Promise<void> {
    for await (const batch of this.tracker.batches(this.lastSequence, this.#closer.signal)) {
      await this.#update(() => this.#take(batch));
    }
  }

  #publish(): void {
    if (this.#closer.signal.aborted) return;
    const items = this.#fold.items.filter(({ sequence }) => sequence >= this.#firstShown) as AcpItem[];
    this.hasEarlier = items.length < this.#fold.items.length;
    if (items.length !== this.items.length || items.some((item, index) => item !== this.items[index]))
      this.items = items;
    callListener(this.listener, this.items);
  }
}

export async function watchTranscript(
  tracker: Tracker,
  listener: TranscriptListener,
  { limit }: TranscriptWatchOptions,
): Promise<TranscriptWatch> {
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new RangeError(`limit must be a positive integer, not ${limit}`);
  }
  const watch = new Watch(tracker, listener, limit ?? Infinity);
  await watch.start();
  return watch;
}
