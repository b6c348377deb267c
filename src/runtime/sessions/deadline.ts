import type { Clock } from "../clock.js";

/** One timer for a moment that keeps moving. It may fire early, since it is left alone when the moment moves later. */
export class Deadline {
  #timer: { at: number; cancel(): void } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly onDue: () => void,
  ) {}

  set(at: number | undefined): void {
    if (at !== undefined && this.#timer && this.#timer.at <= at) return;
    this.#timer?.cancel();
    this.#timer = undefined;
    if (at === undefined) return;
    const cancel = this.clock.after(at - this.clock.monotonic(), () => {
      this.#timer = undefined;
      this.onDue();
    });
    this.#timer = { at, cancel };
  }
}
