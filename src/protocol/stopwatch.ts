// Time that this process spent suspended, asleep or held up is nobody else's delay, and no deadline should count it.

/** A stopwatch that is read this often misses no time. */
export const READ_EVERY_MS = 100;
const MAX_GAP_MS = 500;

/** Monotonic, and takes a long gap between two readings for a suspend. */
export class Stopwatch {
  #elapsedMs = 0;
  #readAt = performance.now();

  read(): number {
    const now = performance.now();
    this.#elapsedMs += Math.min(now - this.#readAt, MAX_GAP_MS);
    this.#readAt = now;
    return this.#elapsedMs;
  }

  restart(): void {
    this.#elapsedMs = 0;
    this.#readAt = performance.now();
  }
}
