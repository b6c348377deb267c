// One host's requests, started in order, and never so many at a time that others have to wait.
import { MIB } from "../protocol/limits.js";
import type { Outbox } from "./outbox.js";
import type { Transport } from "./transport.js";

const SLICE_MS = 4;
/** A host that asks and does not read is not listened to until it does. */
const MAX_UNREAD_RESPONSE_BYTES = 16 * MIB;

export class Inbox {
  #waiting: (() => void)[] = [];
  #next = 0;
  #sliceEndsAt: number | undefined;
  #isPaused = false;

  constructor(
    private readonly transport: Transport,
    private readonly outbox: Outbox,
  ) {}

  push(start: () => void): void {
    this.#waiting.push(start);
    this.work();
  }

  /** Call it when the outbox has more room. */
  work(): void {
    while (this.#next < this.#waiting.length && this.#mayStart()) this.#waiting[this.#next++]?.();
    const isDone = this.#next === this.#waiting.length;
    if (isDone && this.#next > 0) [this.#waiting, this.#next] = [[], 0];
    if (isDone !== this.#isPaused) return;
    this.#isPaused = !isDone;
    if (isDone) this.transport.resumeInput();
    else this.transport.pauseInput();
  }

  clear(): void {
    [this.#waiting, this.#next] = [[], 0];
  }

  #mayStart(): boolean {
    if (this.outbox.bytes.response > MAX_UNREAD_RESPONSE_BYTES) return false;
    if (this.#sliceEndsAt !== undefined) return performance.now() < this.#sliceEndsAt;
    this.#sliceEndsAt = performance.now() + SLICE_MS;
    setImmediate(() => {
      this.#sliceEndsAt = undefined;
      this.work();
    });
    return true;
  }
}
