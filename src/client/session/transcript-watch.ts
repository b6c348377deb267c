// Keeps a transcript current by folding new frames onto stored items. Items do not hold all that the runtime's own fold
// knew, so they are read again where that can show: after a replay, and at the end of a turn that was joined midway.
import type { FollowedFrame, ResultOf, TranscriptItem } from "../../protocol/generated/types.js";
import { TranscriptFold } from "../../transcript/index.js";
import type { AcpItem } from "../acp-types.js";
import { callListener } from "../link/emitter.js";
import { ignore } from "../link/transport.js";
import type { TranscriptWatch, TranscriptWatchOptions } from "../types.js";
import { noteOf, type Tracker } from "./tracker.js";

/** A replay comes in many batches, and one read should cover them all. */
const REPLAY_POLL_MS = 100;

export type TranscriptListener = (items: readonly AcpItem[]) => void;

class Watch implements TranscriptWatch {
  items: readonly AcpItem[] = [];
  lastSequence = -1;
  hasEarlier = false;
  ended: Promise<void> = Promise.resolve();
  /** Loaded after the watch began. */
  #earlier: TranscriptItem[] = [];
  #fold = new TranscriptFold();
  /** The index in the fold at which the turn that was joined midway begins. */
  #joinedAt: number | undefined;
  #loading: Promise<void> | undefined;
  readonly #closer = new AbortController();

  constructor(
    private readonly tracker: Tracker,
    private readonly listener: TranscriptListener,
    private readonly limit: number | undefined,
  ) {}

  async start(): Promise<void> {
    this.#adopt([], await this.#page());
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
    const load = async (): Promise<void> => {
      if (!this.hasEarlier) return;
      const { items } = await this.#page(this.items[0]?.sequence);
      this.#earlier = [...items, ...this.#earlier];
      this.#publish();
    };
    this.#loading ??= load().finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  readonly close = (): void => this.#closer.abort();

  [Symbol.dispose](): void {
    this.close();
  }

  #read(params: { before?: number | undefined; limit?: number | undefined }): Promise<ResultOf<"transcript">> {
    return this.tracker.persist("transcript", { sessionId: this.tracker.sessionId, ...params });
  }

  /** One item more than a page is asked for, to learn whether there are earlier ones. */
  async #page(before?: number): Promise<ResultOf<"transcript">> {
    const { limit } = this;
    if (limit === undefined) return this.#read({});
    const page = await this.#read({ before, limit: limit + 1 });
    this.hasEarlier = page.items.length > limit;
    return { ...page, items: page.items.slice(-limit) };
  }

  #adopt(kept: readonly TranscriptItem[], { items, lastSequence }: ResultOf<"transcript">): void {
    const all = [...kept, ...items];
    const turnStart = all.findLastIndex(({ kind }) => kind === "turnEnd") + 1;
    this.#fold = new TranscriptFold(all);
    this.#joinedAt = turnStart < all.length ? turnStart : undefined;
    this.lastSequence = lastSequence;
  }

  /** Reads the fold's items again, from that index on. */
  async #readAgain(from: number): Promise<void> {
    const held = this.#fold.items;
    const first = held[from]?.sequence ?? 0;
    // Items that have been added meanwhile push the first ones out of a page.
    for (let limit = held.length - from + 1; ; limit *= 2) {
      const page = await this.#read({ limit });
      if (page.items.length === limit && (page.items[0] as TranscriptItem).sequence > first) continue;
      const known = new Map(held.slice(from).map((item) => [JSON.stringify(item), item]));
      const items = page.items.filter(({ sequence }) => sequence >= first);
      return this.#adopt(held.slice(0, from), {
        ...page,
        items: items.map((item) => known.get(JSON.stringify(item)) ?? item),
      });
    }
  }

  async #take(frames: FollowedFrame[]): Promise<void> {
    const { persist, sessionId } = this.tracker;
    for (const frame of frames) this.#fold.push(frame);
    this.lastSequence = (frames.at(-1) as FollowedFrame).sequence;
    if (frames.some(({ replay }) => replay)) {
      do await new Promise((resolve) => setTimeout(resolve, REPLAY_POLL_MS));
      while (!this.#closer.signal.aborted && (await persist("getSession", { sessionId })).opening);
      await this.#readAgain(0);
    } else if (this.#joinedAt !== undefined && frames.some((frame) => noteOf(frame, "turnEnded"))) {
      const from = this.#joinedAt;
      await this.#readAgain(from);
      // With a queue, the next turn has begun by now, and each turn would be read twice.
      this.#joinedAt = undefined;
    }
  }

  async #follow(): Promise<void> {
    for await (const batch of this.tracker.batches(this.lastSequence, this.#closer.signal)) {
      const frames = batch.filter(({ sequence }) => sequence > this.lastSequence);
      if (frames.length === 0) continue;
      await this.#take(frames);
      this.#publish();
    }
  }

  #publish(): void {
    if (this.#closer.signal.aborted) return;
    const items = [...this.#earlier, ...this.#fold.items] as AcpItem[];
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
  const watch = new Watch(tracker, listener, limit);
  await watch.start();
  return watch;
}
