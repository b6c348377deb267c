/** Keeps the editor's messages in order within a session, while one that waits holds up no other session. */
export class Lanes {
  readonly #tails = new Map<string, Promise<void>>();

  /** Runs `task` now if its lane is free. A task that returns a promise holds the lane; it must not fail. */
  run(lane: string, task: () => Promise<void> | void): void {
    const tail = this.#tails.get(lane)?.then(task) ?? task();
    if (!tail) return;
    this.#tails.set(lane, tail);
    void tail.then(() => this.#tails.get(lane) === tail && this.#tails.delete(lane));
  }

  async emptied(): Promise<void> {
    while (this.#tails.size > 0) await Promise.all(this.#tails.values());
  }
}
