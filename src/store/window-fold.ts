// The fold of a stretch of a log, which keeps within a size by abridging the items that are not asked for.
import type { Frame } from "../protocol/frame.js";
import type { TranscriptItem } from "../protocol/generated/types.js";
import { asObject, tryParse } from "../protocol/json.js";
import type { FoldedFrame } from "../transcript/edits.js";
import { shorten } from "../transcript/handoff-context.js";
import { TranscriptFold } from "../transcript/index.js";
import { REACH_FRAMES } from "../transcript/limits.js";
import { tooLarge } from "./read-limit.js";

/** How often the items are measured while frames of the limit's size come in. */
const CHECKS_PER_LIMIT = 4;

export function folded({ sequence, recordedAt, direction, line, replay, aside, actor }: Frame): FoldedFrame {
  return { sequence, recordedAt, direction, message: asObject(tryParse(line)), replay, aside, actor };
}

/** Through JSON, since a slice of a string keeps all of it alive. */
const abridged = (item: TranscriptItem): TranscriptItem =>
  JSON.parse(JSON.stringify(item, (_, value) => (typeof value === "string" ? shorten(value) : value)));

export class WindowFold extends TranscriptFold {
  readonly #sizes = new WeakMap<TranscriptItem, number>();
  #unmeasured = 0;

  constructor(
    isMidway: boolean,
    private readonly maxCharacters: number,
  ) {
    super();
    this.isMidway = isMidway;
  }

  get hasGuessed(): boolean {
    return this.toolCalls.hasGuessed;
  }

  /** The last frame that could continue one of these items, other than by naming a tool call. */
  reachOf(indexes: number[]): number {
    return indexes.reduce((last, index) => Math.max(last, this.slots.all[index]?.touchedAt ?? 0), 0) + REACH_FRAMES;
  }

  /** Whether the item at an index is surely not among the last `limit` that began in this window. */
  isBeforeLast(index: number, limit: number): boolean {
    return index < this.items.length - this.toolCalls.unannounced.length - limit;
  }

  read(frame: Frame, mayAbridge: (index: number) => boolean): void {
    this.push(folded(frame));
    this.#unmeasured += frame.line.length;
    if (this.#unmeasured < this.maxCharacters / CHECKS_PER_LIMIT) return;
    this.#unmeasured = 0;
    if (this.#fits()) return;
    for (const slot of this.slots.all) if (mayAbridge(slot.index)) this.slots.replace(slot, abridged(slot.item));
    if (!this.#fits()) throw tooLarge(this.maxCharacters, "ask for fewer items of the transcript, with a limit");
  }

  #fits(): boolean {
    let characters = 0;
    for (const item of this.items) {
      const size = this.#sizes.get(item) ?? JSON.stringify(item).length;
      this.#sizes.set(item, size);
      characters += size;
    }
    return characters <= this.maxCharacters;
  }
}
