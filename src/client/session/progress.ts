/** How far a reader has come, for others to wait on. */
export class Progress {
  #waiters: { sequence: number; resolve: () => void }[] = [];

  constructor(public sequence: number) {}

  advance(sequence: number): void {
    this.sequence = sequence;
    if (this.#waiters.length === 0) return;
    for (const waiter of this.#waiters) if (waiter.sequence <= sequence) waiter.resolve();
    this.#waiters = this.#waiters.filter((waiter) => waiter.sequence > sequence);
  }

  /** The reader has stopped, so nobody need wait for it. */
  finish(): void {
    this.advance(Infinity);
  }

  async reached(sequence: number): Promise<void> {
    if (sequence > this.sequence) await new Promise<void>((resolve) => this.#waiters.push({ sequence, resolve }));
  }
}

export const allReached = (readers: Iterable<Progress>, sequence: number): Promise<unknown> =>
  Promise.all(Array.from(readers, (reader) => reader.reached(sequence)));
