const INTERVAL_MS = 16;

/** Runs an action at most once per 16 ms: at once after a quiet spell, else when the interval is over. */
export class Pacer {
  #timer: NodeJS.Timeout | undefined;
  #isWanted = false;

  constructor(private readonly action: () => void) {}

  request(): void {
    this.#isWanted = true;
    if (!this.#timer) this.#run();
  }

  /** Runs what is wanted now, and stops the timer. */
  finish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#isWanted) this.action();
    this.#isWanted = false;
  }

  #run(): void {
    this.finish();
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (this.#isWanted) this.#run();
    }, INTERVAL_MS);
  }
}
