import type { Writable } from "node:stream";
import { KIB, MAX_FRAME_BYTES, MIB } from "../protocol/limits.js";
import { setDeadline } from "./deadline.js";

const MAX_WAITING_BYTES = 2 * MAX_FRAME_BYTES;
const MAX_STALL_MS = 10_000;
/** A write is only reported once all of it is taken, so a large frame goes in slices to show progress. */
const SLICE_BYTES = 64 * KIB;

export interface StdinEvents {
  onClosed(): void;
  onUnread(problem: string): void;
}

/** An agent's stdin: buffers within a limit, and notices when the agent does not read. */
export class StdinWriter {
  #pipe: Writable | undefined;
  #slices: Buffer[] = [];
  #waitingBytes = 0;
  #isWriting = false;
  #isClosed = false;
  #isExcused = false;
  #isHeld = false;
  #stalledMs = 0;
  #stopClock: (() => void) | undefined;

  constructor(private readonly events: StdinEvents) {}

  connect(pipe: Writable): void {
    this.#pipe = pipe.on("error", () => {
      this.discard();
      this.events.onClosed();
    });
    this.#pump();
  }

  write(text: string): void {
    if (this.#isClosed) return;
    const bytes = Buffer.from(text);
    this.#waitingBytes += bytes.length;
    if (this.#waitingBytes > MAX_WAITING_BYTES) {
      this.#giveUp(`more than the limit of ${MAX_WAITING_BYTES / MIB} MiB is waiting for it to read its stdin`);
      return;
    }
    for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
      this.#slices.push(bytes.subarray(start, start + SLICE_BYTES));
    }
    this.#pump();
  }

  /** Only a write shows that the other end is closed, and an empty one will do. Windows would deliver it as an end. */
  probe(): void {
    if (!this.#isClosed && !this.#isWriting && process.platform !== "win32") this.#pipe?.write("");
  }

  /** An agent whose output is held back may be unable to read, through no fault of its own. */
  excuse(isExcused: boolean): void {
    this.#isExcused = isExcused;
    this.#setClock();
  }

  /** Writes nothing more until `isReady` resolves. */
  holdUntil(isReady: Promise<unknown>): void {
    this.#isHeld = true;
    void isReady.then(() => {
      this.#isHeld = false;
      this.#pump();
    });
  }

  /** Closes stdin after what is waiting. */
  end(): void {
    this.#isClosed = true;
    this.#pump();
  }

  discard(): void {
    this.#isClosed = true;
    this.#slices = [];
    this.#setClock();
  }

  #giveUp(problem: string): void {
    this.discard();
    // Never from within the caller's own `write`.
    queueMicrotask(() => this.events.onUnread(problem));
  }

  #pump(): void {
    if (!this.#pipe?.writable || this.#isWriting || this.#isHeld) return;
    let count = 0;
    let batchBytes = 0;
    for (const slice of this.#slices) {
      if (batchBytes >= SLICE_BYTES) break;
      batchBytes += slice.length;
      count++;
    }
    if (count === 0) {
      if (this.#isClosed) this.#pipe.end();
      return;
    }
    this.#isWriting = true;
    this.#pipe.write(Buffer.concat(this.#slices.splice(0, count), batchBytes), () => {
      this.#isWriting = false;
      this.#waitingBytes -= batchBytes;
      this.#setClock();
      this.#stalledMs = 0;
      this.#pump();
    });
    this.#setClock();
  }

  #setClock(): void {
    this.#stopClock?.();
    this.#stopClock = undefined;
    if (!this.#isWriting || this.#isExcused || this.#isClosed) return;
    const cancel = setDeadline(Math.max(0, MAX_STALL_MS - this.#stalledMs), () =>
      this.#giveUp(`it has not read its stdin for ${MAX_STALL_MS / 1000} s`),
    );
    this.#stopClock = () => {
      this.#stalledMs += cancel();
    };
  }
}
