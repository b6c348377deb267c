import type { Transaction } from "../../journal/transaction.js";
import { lengthOf } from "../../protocol/span.js";
import type { RecordedFrame } from "../observer.js";

/** Something that has data for the next commit. */
export interface Writer {
  /** May be called again, after a commit that failed. */
  write(transaction: Transaction): void;
  /** What it wrote is on disk. Nobody has heard of that yet, so it has staged nothing more. */
  seal?(): void;
  /** Its `write` threw. It must forget all that it staged, which nobody will hear of. */
  discard?(cause: unknown): void;
}

/** A line that is to be written once its frame is on disk. */
export interface Transmission {
  peer: { writeLine(line: string): void };
  line: string;
  /** Only these two may bypass a failed commit, since they end work and begin none. */
  bypassesAs: "cancel" | "response" | undefined;
}

export interface Waiter {
  onCommitted(): void;
  /** Called instead, if the waiter's writer was discarded. */
  onDiscarded?(cause: unknown): void;
}

export type Staged<Item> = { item: Item; writer: Writer | undefined };

/** What waits for the next commit, each item with the writer whose data it depends on. */
export class Staging {
  readonly writers = new Set<Writer>();
  frames: Staged<RecordedFrame>[] = [];
  transmissions: Staged<Transmission>[] = [];
  waiters: Staged<Waiter>[] = [];
  frameBytes = 0;

  addFrame(item: RecordedFrame, writer: Writer): void {
    this.frames.push({ item, writer });
    this.frameBytes += lengthOf(item.frame);
  }

  /** Takes out all that depends on `writer`, and returns the waiters among it. */
  remove(writer: Writer): Waiter[] {
    const others = <Item>(list: Staged<Item>[]): Staged<Item>[] => list.filter((staged) => staged.writer !== writer);
    const waiters = this.waiters.flatMap((staged) => (staged.writer === writer ? staged.item : []));
    this.writers.delete(writer);
    this.frames = others(this.frames);
    this.transmissions = others(this.transmissions);
    this.waiters = others(this.waiters);
    return waiters;
  }
}
