// Prompts that wait in the runtime's queues while their callers wait for them, for the library and the editor endpoint.
// No frame tells that a delivery was withdrawn or is held, so a session's queue is read after each change.
import { handedOff } from "../../protocol/errors.js";
import type { Change, ResultOf, SessionDetail } from "../../protocol/generated/types.js";
import { isInTurn } from "../../protocol/run-states.js";
import type { Call } from "../link/link.js";
import { ignore } from "../link/transport.js";
import type { ChangeOptions, ClientEvents } from "../types.js";
import { holdError, quiescingError } from "./holds.js";

export interface Waiter {
  readonly sessionId: string;
  readonly deliveryId: string;
  readonly owner?: string | undefined;
  /** Resolves once the waiter has seen its session's frames so far. One whose turn began has then deleted itself. */
  catchUp(): Promise<unknown>;
  /** Someone took its delivery back. */
  onWithdrawn(): void;
  /** Its delivery could not run, and has been withdrawn so that it never does. */
  onFailed(error: unknown): void;
  /** A handoff took its delivery to another session, where it is too late to withdraw it. */
  onMoved(continuedBy: string): void;
  /** Only a pause keeps it from running. It may be told so again. */
  onPaused?(): void;
}

interface Dependencies {
  /** Where the link can come back, this repeats a call until it is answered. */
  call: Call;
  on<Type extends "runState" | "lagged" | "link">(
    type: Type,
    listener: (event: ClientEvents[Type]) => void,
  ): () => void;
  changes(options: ChangeOptions): AsyncIterable<Change>;
}

export class WaitingPrompts {
  /** For each waiter, whether the runtime has confirmed that its delivery is queued. */
  readonly #waiters = new Map<Waiter, boolean>();
  /** The sessions under a check, and for each whether it has changed since that check began. */
  readonly #checks = new Map<string, boolean>();
  #stopWatching: (() => void) | undefined;

  constructor(private readonly deps: Dependencies) {}

  get all(): Waiter[] {
    return [...this.#waiters.keys()];
  }

  /** `receipt` is the outcome of its `deliver`. */
  add(waiter: Waiter, receipt: Promise<ResultOf<"deliver">>): void {
    this.#waiters.set(waiter, false);
    receipt.then(
      ({ turnState }) => {
        if (turnState === "started" || !this.#waiters.has(waiter)) return;
        this.#waiters.set(waiter, true);
        this.#stopWatching ??= this.#watch();
        void this.#check(waiter.sessionId);
      },
      (error: unknown) => this.#giveUp([waiter], error),
    );
  }

  /** Says whether it was waiting. */
  delete(waiter: Waiter): boolean {
    const wasWaiting = this.#waiters.delete(waiter);
    if (![...this.#waiters.values()].includes(true)) {
      this.#stopWatching?.();
      this.#stopWatching = undefined;
    }
    return wasWaiting;
  }

  /** Follows handoffs, which move the queue. It is `shared`, since this client may no longer own the agent. */
  async withdraw({ sessionId: first, deliveryId, owner }: Waiter, call: Call = this.deps.call): Promise<boolean> {
    for (let sessionId: string | null = first; sessionId !== null; ) {
      if (await call("withdraw", { sessionId, deliveryId, owner, shared: true })) return true;
      const detail: SessionDetail = await call("getSession", { sessionId });
      sessionId = detail.continuedBy;
    }
    return false;
  }

  #queuedIn(sessionId: string): Waiter[] {
    return this.all.filter((waiter) => waiter.sessionId === sessionId && this.#waiters.get(waiter));
  }

  #checkAll(): void {
    for (const sessionId of new Set(this.all.map((waiter) => waiter.sessionId))) void this.#check(sessionId);
  }

  #watch(): () => void {
    const { on } = this.deps;
    const ended = new AbortController();
    const disposers = [
      () => ended.abort(),
      on("runState", ({ session }) => void this.#check(session.sessionId)),
      on("lagged", () => this.#checkAll()),
      on("link", ({ state }) => state === "connected" && this.#checkAll()),
    ];
    // A runtime of an earlier release has no change log, and run states tell nearly as much.
    this.#watchChanges(ended.signal).catch(ignore);
    return () => {
      for (const dispose of disposers) dispose();
    };
  }

  /** A run state shows no pause, nor a delivery that was replaced by another in one commit. */
  async #watchChanges(signal: AbortSignal): Promise<void> {
    const { call, changes } = this.deps;
    const { changeCursor: after } = await call("listSessions", { limit: 1 });
    this.#checkAll();
    for await (const change of changes({ after, kinds: ["delivery", "sessionUpdated", "sessionDeleted"], signal })) {
      void this.#check(change.sessionId);
    }
  }

  /** However many changes come, a session has one check at a time. */
  async #check(sessionId: string): Promise<void> {
    const isChecking = this.#checks.has(sessionId);
    this.#checks.set(sessionId, true);
    if (isChecking) return;
    while (this.#checks.get(sessionId)) {
      this.#checks.set(sessionId, false);
      const waiters = this.#queuedIn(sessionId);
      if (waiters.length > 0) await this.#settle(sessionId, waiters).catch((error) => this.#giveUp(waiters, error));
    }
    this.#checks.delete(sessionId);
  }

  async #settle(sessionId: string, waiters: Waiter[]): Promise<void> {
    const { call } = this.deps;
    const { items, paused, heldBecause, quiescing } = await call("queue", { sessionId });
    const detail = await call("getSession", { sessionId });
    const itemOf = (waiter: Waiter) => items.find(({ deliveryId }) => deliveryId === waiter.deliveryId);
    for (const waiter of waiters.filter((one) => !itemOf(one))) await this.#onGone(waiter, detail);
    const queued = waiters.filter((waiter) => itemOf(waiter) && this.#waiters.has(waiter));
    const held = queued.filter((waiter) => !itemOf(waiter)?.passesHold);
    if (heldBecause) await this.#fail(held, holdError(sessionId, heldBecause));
    const left = queued.filter((waiter) => this.#waiters.has(waiter));
    if (quiescing) await this.#fail(left, quiescingError());
    else if (paused && !isInTurn(detail)) for (const waiter of left) waiter.onPaused?.();
  }

  async #onGone(waiter: Waiter, { sessionId, continuedBy }: SessionDetail): Promise<void> {
    if (this.#waiters.has(waiter)) await waiter.catchUp();
    if (!this.#waiters.has(waiter)) return;
    const wasQueued = continuedBy !== null && (await this.withdraw(waiter));
    if (!this.delete(waiter)) return;
    if (continuedBy === null) waiter.onWithdrawn();
    else if (wasQueued) waiter.onFailed(handedOff(sessionId, continuedBy));
    else waiter.onMoved(continuedBy);
  }

  /** One that can no longer be withdrawn has left the queue, which the next check sees. */
  async #fail(waiters: Waiter[], error: unknown): Promise<void> {
    const fail = async (waiter: Waiter): Promise<void> => {
      if ((await this.withdraw(waiter)) && this.delete(waiter)) waiter.onFailed(error);
    };
    await Promise.all(waiters.map(fail));
  }

  /** For a `deliver` or a read of the queue that failed. An earlier try, on a link that dropped, may still be stored. */
  #giveUp(waiters: Waiter[], error: unknown): void {
    for (const waiter of waiters) {
      if (!this.delete(waiter)) continue;
      this.withdraw(waiter).catch(ignore);
      waiter.onFailed(error);
    }
  }
}
