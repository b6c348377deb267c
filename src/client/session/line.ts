import { refusal } from "../../protocol/errors.js";
import type { Tracker } from "./tracker.js";

export interface Waiter {
  readonly deliveryId: string;
  /** Its delivery has left the line, and no turn came of it. */
  onWithdrawn(): void;
  onFailed(error: unknown): void;
}

/**
 * Looks after the prompts that are stored and not begun. No frame tells of a delivery that someone withdrew, and one
 * whose session has lost its agent would wait for ever.
 */
export class Line {
  readonly #waiters = new Set<Waiter>();
  #isChecking = false;
  #isStale = false;

  constructor(private readonly tracker: Tracker) {
    tracker.events.on("runState", () => this.#check());
    tracker.events.on("stale", () => this.#check());
  }

  add(waiter: Waiter): void {
    this.#waiters.add(waiter);
    this.#check();
  }

  delete(waiter: Waiter): void {
    this.#waiters.delete(waiter);
  }

  withdraw({ deliveryId }: Waiter): Promise<boolean> {
    const { persist, sessionId, actor } = this.tracker;
    return persist("withdraw", { sessionId, deliveryId, ...actor });
  }

  /** However many changes come, one check runs at a time. */
  async #check(): Promise<void> {
    this.#isStale = true;
    if (this.#isChecking) return;
    this.#isChecking = true;
    while (this.#isStale && this.#waiters.size > 0) {
      this.#isStale = false;
      const waiters = [...this.#waiters];
      await this.#settle(waiters).catch((error: unknown) => waiters.map((waiter) => waiter.onFailed(error)));
    }
    this.#isChecking = false;
  }

  async #settle(waiters: Waiter[]): Promise<void> {
    const { persist, sessionId } = this.tracker;
    const { items } = await persist("queue", { sessionId });
    // Those that left the line to run show up in the frames, and stop waiting.
    const { agentId } = await this.tracker.catchUp();
    for (const waiter of waiters) {
      if (!this.#waiters.has(waiter)) continue;
      if (!items.some(({ deliveryId }) => deliveryId === waiter.deliveryId)) waiter.onWithdrawn();
      else if (agentId === null && (await this.withdraw(waiter))) {
        waiter.onFailed(refusal("agent_exited", `the agent of session ${sessionId} ended before this prompt's turn`));
      }
    }
  }
}
