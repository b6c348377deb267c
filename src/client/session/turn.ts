import { Acp, updateOf } from "../../protocol/acp.js";
import { agentError, refusal } from "../../protocol/errors.js";
import type { FollowedFrame, Prompt } from "../../protocol/generated/types.js";
import { ignore } from "../link/transport.js";
import type { PromptOptions, SessionUpdate, Turn, TurnResult } from "../types.js";
import { randomId } from "./ids.js";
import { Progress } from "./progress.js";
import { noteOf, type Tracker } from "./tracker.js";

const WITHDRAWN: TurnResult = Object.freeze({ stopReason: "cancelled", output: "", lastSequence: null });

/** A prompt sent as a delivery, whose id makes it safe to send again and marks both ends of its turn in the journal. */
class DeliveredTurn {
  readonly deliveryId = randomId();
  readonly outcome: Promise<TurnResult>;
  readonly #afterSequence: number;
  /** Aborted when no closing frame will come, to end the loops that wait for one. */
  readonly #cutShort = new AbortController();
  #stored: Promise<unknown> = Promise.resolve();
  #phase: "waiting" | "running" | "ended" = "waiting";
  #resolve!: (result: TurnResult) => void;
  #reject!: (error: unknown) => void;
  #disposers: (() => void)[] = [];

  constructor(
    private readonly tracker: Tracker,
    prompt: Prompt,
    private readonly options: PromptOptions,
  ) {
    this.#afterSequence = tracker.progress.sequence;
    this.outcome = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    if (tracker.signal.aborted) this.#fail(tracker.signal.reason);
    else if (options.signal?.aborted) this.#withdrawn();
    else this.#deliver(prompt);
  }

  async *frames(): AsyncGenerator<FollowedFrame, void> {
    const reader = new Progress(this.#afterSequence);
    this.tracker.readers.add(reader);
    try {
      let hasBegun = false;
      reading: for await (const frames of this.tracker.batches(this.#afterSequence, this.#cutShort.signal)) {
        for (const frame of frames) {
          const isLast = noteOf(frame, "turnEnded")?.deliveryId === this.deliveryId;
          hasBegun ||= isLast || this.#isPrompt(frame);
          if (hasBegun) yield frame;
          if (isLast) break reading;
          reader.advance(frame.sequence);
        }
      }
    } finally {
      this.tracker.readers.delete(reader);
      reader.finish();
    }
    await this.outcome;
  }

  async *updates(): AsyncGenerator<SessionUpdate, void> {
    for await (const { direction, message, replay } of this.frames()) {
      if (direction === "in" && !replay && message.method === Acp.update) yield updateOf(message) as SessionUpdate;
    }
  }

  #deliver(prompt: Prompt): void {
    const { connection, events, sessionId, actor } = this.tracker;
    const { signal, meta } = this.options;
    const fail = (error: unknown): void => this.#fail(error);
    const checkLine = (): unknown => this.#checkLine().catch(fail);
    const cancel = (): unknown => this.#cancel().catch(fail);
    signal?.addEventListener("abort", cancel);
    this.#disposers = [
      () => signal?.removeEventListener("abort", cancel),
      events.on("frame", (frame) => this.#onFrame(frame)),
      events.on("runState", checkLine),
      events.on("stale", checkLine),
      events.on("closed", fail),
    ];
    this.#stored = connection.persist("deliver", { sessionId, prompt, meta, deliveryId: this.deliveryId, ...actor });
    this.#stored.catch(fail);
  }

  #isPrompt({ direction, message }: FollowedFrame): boolean {
    return direction === "out" && message.id === `delivery:${this.deliveryId}`;
  }

  #onFrame(frame: FollowedFrame): void {
    if (this.#isPrompt(frame)) this.#phase = "running";
    const note = noteOf(frame, "turnEnded");
    if (note?.deliveryId !== this.deliveryId) return;
    const { stopReason, output, error } = note;
    this.#end();
    this.tracker.handedOver(frame.sequence).then(() => {
      if (stopReason === "error" && error) this.#reject(agentError(error));
      else this.#resolve({ stopReason, output, lastSequence: frame.sequence });
    });
  }

  /** A delivery leaves no frame when someone withdraws it, and would wait for ever on a session that has lost its agent. */
  async #checkLine(): Promise<void> {
    const { connection, sessionId } = this.tracker;
    await this.#stored;
    if (this.#phase !== "waiting") return;
    const { items } = await connection.persist("queue", { sessionId });
    const { agentId } = await this.tracker.catchUp();
    if (this.#phase !== "waiting") return;
    if (!items.some(({ deliveryId }) => deliveryId === this.deliveryId)) this.#withdrawn();
    else if (agentId === null) {
      const error = refusal("agent_exited", `the agent of session ${sessionId} ended before this prompt's turn`);
      this.#withdrawnBecause = error;
      if (await this.#withdraw()) this.#withdrawn();
    }
  }

  async #cancel(): Promise<void> {
    const { connection, sessionId, actor } = this.tracker;
    // The caller wants out now. The cancel still goes once the link is back.
    if (connection.status.state !== "connected") this.#abandon(connection.status.error);
    await this.#stored;
    if (this.#phase === "waiting" && (await this.#withdraw())) return this.#withdrawn();
    // Without catching up, the cancel could hit the turn after this one.
    const { agentId } = await this.tracker.catchUp();
    if (this.#phase !== "running" || agentId === null) return;
    await connection.persist("cancel", { agentId, sessionId, killAfterMs: this.options.killAfterMs, ...actor });
  }

  #withdraw(): Promise<boolean> {
    const { connection, sessionId, actor } = this.tracker;
    return connection.persist("withdraw", { sessionId, deliveryId: this.deliveryId, ...actor });
  }

  #withdrawnBecause: unknown;

  #withdrawn(): void {
    if (this.#withdrawnBecause) this.#reject(this.#withdrawnBecause);
    else this.#resolve(WITHDRAWN);
    this.#cutShort.abort();
    this.#end();
  }

  #fail(error: unknown): void {
    if (this.#phase !== "ended") this.#abandon(error);
    this.#end();
  }

  #abandon(error: unknown): void {
    this.#reject(error);
    this.#cutShort.abort();
  }

  #end(): void {
    this.#phase = "ended";
    for (const dispose of this.#disposers.splice(0)) dispose();
  }
}

export function startTurn(tracker: Tracker, prompt: Prompt, options: PromptOptions): Turn {
  const turn = new DeliveredTurn(tracker, prompt, options);
  // A caller who only iterates gets the failure from the loop.
  turn.outcome.catch(ignore);
  return Object.assign(turn.outcome, {
    deliveryId: turn.deliveryId,
    frames: () => turn.frames(),
    [Symbol.asyncIterator]: () => turn.updates(),
  });
}
