import type { TranscriptItem } from "../protocol/generated/types.js";
import { REACH_FRAMES } from "./limits.js";

export type Place = Pick<TranscriptItem, "sequence" | "recordedAt">;

/** An item's place in the list. The item is replaced at each change; the slot stays. */
export interface Slot<Item extends TranscriptItem> {
  item: Item;
  index: number;
  touchedAt: number;
}

/** Agents may use an id again after each of these sequences. */
export interface Floors {
  /** Before the fold's first frame. */
  start: number;
  reopen: number;
  /** Where the latest turn began, or the latest reopening if that is later. */
  turn: number;
}

/** The id of an item that the agent gave none. */
export const ownId = (sequence: number): string => `#${sequence}`;

/** Whether a frame at `sequence` may continue the slot, when nothing from before `floor` may be continued. */
export const isInReach = (slot: { touchedAt: number }, sequence: number, floor = -1): boolean =>
  slot.touchedAt > floor && sequence - slot.touchedAt <= REACH_FRAMES;

export class Slots {
  readonly items: TranscriptItem[] = [];
  readonly all: Slot<TranscriptItem>[] = [];

  add<Item extends TranscriptItem>(item: Item, touchedAt: number = item.sequence): Slot<Item> {
    const slot = { item, index: this.items.length, touchedAt };
    this.items.push(item);
    this.all.push(slot);
    return slot;
  }

  replace<Item extends TranscriptItem>(slot: Slot<Item>, item: Item): void {
    slot.item = item;
    this.items[slot.index] = item;
  }
}
