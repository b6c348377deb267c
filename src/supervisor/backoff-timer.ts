import type { Pace } from "./system/types.js";

const BACKOFF = 1.25;

/** Repeats `work`, ever more seldom until traffic brings the short delay back. */
export class BackoffTimer {
  #timer: NodeJS.Timeout | undefined;
  #delayMs = Number.POSITIVE_INFINITY;

  constructor(
    private readonly pace: () => Pace,
    private readonly work: () => void,
  ) {}

  /** Also starts it. */
  noteTraffic(): void {
    const { afterTraffic } = this.pace();
    if (this.#delayMs > afterTraffic) this.#runAfter(afterTraffic);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#delayMs = Number.POSITIVE_INFINITY;
  }

  #runAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#delayMs = delayMs;
    this.#timer = setTimeout(() => {
      this.#runAfter(Math.min(delayMs * BACKOFF, this.pace().idle));
      this.work();
    }, delayMs);
  }
}
