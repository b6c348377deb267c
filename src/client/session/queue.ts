import { refusal } from "../../protocol/errors.js";
import type { Call } from "../link/link.js";
import type { Tracker } from "./tracker.js";

export interface Waiter {
  readonly deliveryId: string;
  /** Its delivery has left the queue, and no turn came of it. */
  onWithdrawn(): void;
  onFailed(error: unknown): void;
}

/**
 * Watches this session object's queued prompts. No frame reports that someone withdrew a delivery, and a prompt whose
 * session has lost its agent would wait for ever, so the runtime's queue is read after each change.
 */
export class Queue {
  /** For each waiter, whether the runtime has confirmed that its delivery is queued. */
  readonly #waiters = new Map<Waiter, boolean>();
  #isChecking = false;
  #isStale = false;

  constructor(private readonly tracker: Tracker) {
    tracker.events.on("runState", () => this.#check());
    tracker.events.on("stale", () => this.#check());
  }

  get waiters(): Waiter[] {
    return [...this.#waiters.keys()];
  }

  add(waiter: Waiter): void {
    this.#waiters.set(waiter, false);
  }

  onQueued(waiter: Waiter): void {
    if (!this.#waiters.has(waiter)) return;
    this.#waiters.set(waiter, true);
    this.#check();
  }

  delete(waiter: Waiter): void {
    this.#waiters.delete(waiter);
  }

  /** Withdraws as `shared`, since this client made the delivery but may no longer own the agent. */
  withdraw({ deliveryId }: Waiter, call: Call = this.tracker.persist): Promise<boolean> {
    const { sessionId, actor } = this.tracker;
    return call("withdraw", { sessionId, deliveryId, owner: actor.owner, shared: true });
  }

  /** However many changes come, one check runs at a time. */
  async #check(): Promise<void> {
    this.#isStale = true;
    if (this.#isChecking) return;
    this.#isChecking = true;
    while (this.#isStale) {
      this.#isStale = false;
      const waiters = this.waiters.filter((waiter) => this.#waiters.get(waiter));
      if (waiters.length === 0) break;
      await this.#settle(waiters).catch((error: unknown) => waiters.map((waiter) => waiter.onFailed(error)));
    }
    this.#isChecking = false;
  }

  async #settle(waiters: Waiter[]): Promise<void> {
    const { persist, sessionId } = this.tracker;
    const { items } = await persist("queue", { sessionId });
    // A delivery that left the queue to run shows up in the frames, so catching up removes its waiter.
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
