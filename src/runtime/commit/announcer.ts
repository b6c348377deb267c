import type { Log } from "../../protocol/log.js";

/**
 * Calls listeners one at a time, in the order in which their news arose. One that throws is logged, and costs the
 * others nothing. One that calls back may cause more news, which waits its turn.
 */
export class Announcer {
  readonly #waiting: (() => void)[] = [];
  #holds = 0;

  constructor(private readonly log: Log) {}

  announce(call: () => void): void {
    this.#waiting.push(call);
    this.#drain();
  }

  /** Calls no listener until `work` is done. */
  holdDuring(work: () => void): void {
    this.#holds++;
    try {
      work();
    } finally {
      this.#holds--;
    }
    this.#drain();
  }

  /** Makes the call now, and logs what it throws. */
  guard(call: () => void): void {
    try {
      call();
    } catch (error) {
      this.log.error({ err: error }, "a listener failed");
    }
  }

  #drain(): void {
    if (this.#holds > 0) return;
    this.#holds++;
    // An array's iterator also reaches what is pushed meanwhile.
    for (const call of this.#waiting) this.guard(call);
    this.#waiting.length = 0;
    this.#holds--;
  }
}
