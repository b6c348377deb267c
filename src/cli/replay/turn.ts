import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { acpFailure, acpResult, hasFailed, updateOf } from "../../protocol/acp.js";
import { ErrorCode } from "../../protocol/errors.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import type { Peer } from "./peer.js";

const VERSION_1_STOP_REASONS = new Set(["end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"]);

/** A client's prompt. It is answered once and ends once, also where the recording was cut short. */
export class Turn {
  readonly #cancellation = new AbortController();
  readonly signal: AbortSignal = this.#cancellation.signal;
  readonly whenCancelled: Promise<unknown> = once(this.signal, "abort");
  #isAnswered = false;
  #state: unknown;
  #failure: JsonObject | undefined;

  constructor(
    private readonly peer: Peer,
    private readonly sessionId: string,
    private readonly promptId: unknown,
    private readonly version: number,
    readonly content: unknown,
  ) {}

  cancel(): void {
    this.#cancellation.abort();
  }

  /** The rest of the turn is skipped, as after a cancel. */
  fail(error: JsonObject): void {
    this.#failure ??= error;
    this.cancel();
  }

  /** On version 2 the prompt may have been accepted already, and then the closing state has the error. */
  async endEarly(): Promise<void> {
    if (!this.#failure) return this.end("cancelled");
    await this.respond({ error: this.#failure });
    await this.end("error", this.#failure);
  }

  observe(message: JsonObject): void {
    const { sessionUpdate, state } = updateOf(message);
    if (sessionUpdate === "state_update" && (this.#state !== undefined || state !== "idle")) this.#state = state;
  }

  async respond(recorded: JsonObject): Promise<void> {
    if (this.#isAnswered) return;
    this.#isAnswered = true;
    const isFailure = hasFailed(recorded);
    if (isFailure || asObject(recorded.result).stopReason !== undefined) this.#state ??= "idle";
    await this.peer.send(
      isFailure ? acpFailure(this.promptId, recorded.error) : acpResult(this.promptId, recorded.result),
    );
  }

  /** ACP has no word for a crash; the nearest is `cancelled`. */
  async end(recordedReason: string, error?: unknown): Promise<void> {
    const stopReason = recordedReason === "interrupted" ? "cancelled" : recordedReason;
    if (this.version < 2) {
      if (stopReason === "error")
        return this.respond({ error: error ?? { code: ErrorCode.internal, message: "the turn failed" } });
      return this.respond({ result: { stopReason: VERSION_1_STOP_REASONS.has(stopReason) ? stopReason : "end_turn" } });
    }
    await this.respond({ result: { messageId: randomUUID() } });
    if (this.#state === "idle") return;
    if (this.#state === undefined)
      await this.peer.update(this.sessionId, { sessionUpdate: "state_update", state: "running" });
    await this.peer.update(this.sessionId, { sessionUpdate: "state_update", state: "idle", stopReason, error });
  }
}
