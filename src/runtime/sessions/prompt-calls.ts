import type { PromptResult } from "../../protocol/generated/types.js";
import type { Payload } from "../../runstate/input.js";
import type { Waiter } from "../commit/staging.js";

interface PromptCall {
  payload: Payload;
  resolve(result: PromptResult): void;
  reject(error: unknown): void;
}

/** One session's `prompt` calls that wait for the end of their turn. Unlike deliveries, they are not stored. */
export class PromptCalls {
  readonly #byId = new Map<string, PromptCall>();

  /** `afterCommit` puts an answer off until what led to it is on disk. */
  constructor(private readonly afterCommit: (waiter: Waiter) => void) {}

  get size(): number {
    return this.#byId.size;
  }

  add(callId: string, payload: Payload): Promise<PromptResult> {
    return new Promise((resolve, reject) => this.#byId.set(callId, { payload, resolve, reject }));
  }

  payloadOf(callId: string): Payload | undefined {
    return this.#byId.get(callId)?.payload;
  }

  end(callId: string, result: PromptResult): void {
    this.#settle(callId, ({ resolve }) => resolve(result));
  }

  fail(callId: string, error: Error): void {
    this.#settle(callId, ({ reject }) => reject(error));
  }

  failAll(error: Error): void {
    for (const callId of this.#byId.keys()) this.fail(callId, error);
  }

  #settle(callId: string, answer: (call: PromptCall) => void): void {
    const call = this.#byId.get(callId);
    this.#byId.delete(callId);
    if (call) this.afterCommit({ onCommitted: () => answer(call), onDiscarded: call.reject });
  }
}
