import { isWriteFailure } from "../../journal/errors.js";
import type { Transaction } from "../../journal/transaction.js";
import { messageOf } from "../../protocol/errors.js";
import type { Change } from "../../protocol/generated/types.js";
import { lengthOf } from "../../protocol/span.js";
import { appendChanges, type NewChange } from "../../store/changes/write.js";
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

/** An exception in one writer that is no failure of the disk, so trying again would not help. */
export class WriterFault extends Error {
  constructor(
    readonly writer: Writer,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

type Staged<Item> = { item: Item; writer: Writer | undefined };

export const itemsOf = <Item>(list: Staged<Item>[]): Item[] => list.map(({ item }) => item);

/** What waits for the next commit, each item with the writer whose data it depends on. */
export class Staging {
  readonly writers = new Set<Writer>();
  frames: Staged<RecordedFrame>[] = [];
  changes: Staged<NewChange>[] = [];
  transmissions: Staged<Transmission>[] = [];
  waiters: Staged<Waiter>[] = [];
  frameBytes = 0;

  addFrame(item: RecordedFrame, writer: Writer): void {
    this.frames.push({ item, writer });
    this.frameBytes += lengthOf(item.frame);
  }

  /** Returns the changes, with their cursors. */
  write(transaction: Transaction): Change[] {
    for (const writer of this.writers) {
      try {
        writer.write(transaction);
      } catch (error) {
        throw isWriteFailure(error) ? error : new WriterFault(writer, error);
      }
    }
    return appendChanges(transaction, itemsOf(this.changes));
  }

  /** Takes out all that depends on `writer`, and returns the waiters among it. */
  remove(writer: Writer): Waiter[] {
    const others = <Item>(list: Staged<Item>[]): Staged<Item>[] => list.filter((staged) => staged.writer !== writer);
    const waiters = this.waiters.flatMap((staged) => (staged.writer === writer ? staged.item : []));
    this.writers.delete(writer);
    this.frames = others(this.frames);
    this.changes = others(this.changes);
    this.transmissions = others(this.transmissions);
    this.waiters = others(this.waiters);
    return waiters;
  }
}
