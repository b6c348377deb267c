import { Acp, updateOf } from "../../protocol/acp.js";
import { agentError } from "../../protocol/errors.js";
import type { FollowedFrame, Prompt, ResultOf } from "../../protocol/generated/types.js";
import type { AcpUpdate } from "../acp-types.js";
import { hasReason, ignore } from "../link/transport.js";
import type { Waiter, WaitingPrompts } from "../queue/waiting-prompts.js";
import type { LinkStatus, PromptOptions, Turn, TurnResult } from "../types.js";
import { randomId } from "./ids.js";
import { allReached, Progress } from "./progress.js";
import { noteOf, type Tracker } from "./tracker.js";

/** A prompt sent as a delivery, whose id makes it safe to send again and marks both ends of its turn in the journal. */
class DeliveredTurn implements Waiter {
  readonly deliveryId = randomId();
  readonly sessionId: string;
  readonly owner: string | undefined;
  readonly outcome: Promise<TurnResult>;
  readonly #afterSequence: number;
  readonly #readers = new Set<Progress>();
  /** Aborted when no closing frame will come, to end the loops that wait for one. */
  readonly #cutShort = new AbortController();
  /** Aborted at its end, after which its delivery is not sent again. */
  readonly #ended = new AbortController();
  readonly #disposers: (() => void)[] = [];
  #phase: "waiting" | "running" | "ended" = "waiting";
  #resolve!: (result: TurnResult) => void;
  #reject!: (error: unknown) => void;

  constructor(
    private readonly tracker: Tracker,
    private readonly waiting: WaitingPrompts,
    prompt: Prompt,
    private readonly options: PromptOptions,
  ) {
    this.sessionId = tracker.sessionId;
    this.owner = tracker.actor.owner;
    this.#afterSequence = tracker.progress.sequence;
    this.outcome = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    if (tracker.signal.aborted) this.onFailed(tracker.signal.reason);
    else if (options.signal?.aborted) this.onWithdrawn();
    else this.#deliver(prompt);
  }

  async *frames(): AsyncGenerator<FollowedFrame, void> {
    const reader = new Progress(this.#afterSequence);
    this.#readers.add(reader);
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
      this.#readers.delete(reader);
      reader.finish();
    }
    await this.outcome;
  }

  async *updates(): AsyncGenerator<AcpUpdate, void> {
    for await (const { direction, message, replay } of this.frames()) {
      if (direction === "in" && !replay && message.method === Acp.update) yield updateOf(message) as AcpUpdate;
    }
  }

  catchUp(): Promise<unknown> {
    return this.tracker.catchUp();
  }

  onWithdrawn(): void {
    this.#endUnbegun("cancelled");
  }

  onMoved(): void {
    this.#endUnbegun("handoff");
  }

  readonly onFailed = (error: unknown): void => {
    if (this.#phase !== "ended") this.#abandon(error);
    this.#end();
  };

  #endUnbegun(stopReason: string): void {
    this.#resolve({ stopReason, output: "", lastSequence: null });
    this.#cutShort.abort();
    this.#end();
  }

  #deliver(prompt: Prompt): void {
    const { connection, events, sessionId, actor } = this.tracker;
    const { signal, meta } = this.options;
    const persist = connection.persistently(this.#ended.signal);
    const params = { sessionId, prompt, meta, deliveryId: this.deliveryId, ...actor };
    const send = (): Promise<ResultOf<"deliver">> => {
      const link = connection.info.connection;
      return persist("deliver", params).catch((error: unknown) => {
        // The link that dropped may have stored it, and someone has taken the agent since.
        if (link === connection.info.connection || !hasReason(error, "not_owner")) throw error;
        return persist("deliver", { ...params, shared: true });
      });
    };
    // A prompt that is given up before there was a link to send it on is never sent.
    const stored =
      connection.status.state === "connected"
        ? send()
        : connection.whenConnected().then(() => (signal?.aborted ? Promise.reject(signal.reason) : send()));
    this.waiting.add(this, this.tracker.mayWake(stored));
    const cancel = (): unknown => this.#cancel(stored).catch(this.onFailed);
    signal?.addEventListener("abort", cancel);
    this.#disposers.push(
      () => signal?.removeEventListener("abort", cancel),
      events.on("frame", (frame) => this.#onFrame(frame)),
      events.on("closed", (error) => {
        // A prompt that its caller sees fail must not run afterwards.
        if (this.#phase === "waiting") this.waiting.withdraw(this).catch(ignore);
        this.onFailed(error);
      }),
    );
  }

  #isPrompt({ direction, message }: FollowedFrame): boolean {
    return direction === "out" && message.id === `delivery:${this.deliveryId}`;
  }

  #onFrame(frame: FollowedFrame): void {
    if (this.#isPrompt(frame)) {
      this.#phase = "running";
      this.waiting.delete(this);
      this.tracker.turnReaders = this.#readers;
    }
    const note = noteOf(frame, "turnEnded");
    if (note?.deliveryId !== this.deliveryId) return;
    const { stopReason, output, error } = note;
    this.#end();
    allReached(this.#readers, frame.sequence).then(() => {
      if (stopReason === "error" && error) this.#reject(agentError(error));
      else this.#resolve({ stopReason, output, lastSequence: frame.sequence });
    });
  }

  async #cancel(stored: Promise<ResultOf<"deliver">>): Promise<void> {
    const { connection, persist, sessionId, actor } = this.tracker;
    // The caller wants out, and should not wait for a link. The cancel still goes once there is one.
    const giveUpIfDown = (link: LinkStatus): unknown => link.state !== "connected" && this.#abandon(link.error);
    this.#disposers.push(connection.on("link", giveUpIfDown));
    giveUpIfDown(connection.status);
    // A delivery that wakes its session is answered only after the wake, but can be withdrawn before.
    const withdraw = async (): Promise<boolean> => this.#phase === "waiting" && this.waiting.withdraw(this, persist);
    if (await withdraw()) return this.onWithdrawn();
    const { turnState } = await stored;
    if (turnState === "queued" && (await withdraw())) return this.onWithdrawn();
    // Without catching up, the cancel could hit the turn after this one.
    const { agentId } = await this.tracker.catchUp();
    if (this.#phase !== "running" || agentId === null) return;
    // The turn is ours to cancel, whoever has the agent now.
    await persist("cancel", { agentId, sessionId, killAfterMs: this.options.killAfterMs, ...actor, shared: true });
  }

  #abandon(error: unknown): void {
    this.#reject(error);
    this.#cutShort.abort();
  }

  #end(): void {
    this.#phase = "ended";
    this.#ended.abort();
    this.waiting.delete(this);
    if (this.tracker.turnReaders === this.#readers) this.tracker.turnReaders = new Set();
    for (const dispose of this.#disposers.splice(0)) dispose();
  }
}

export function startTurn(
  tracker: Tracker,
  waiting: WaitingPrompts,
  prompt: Prompt,
  options: PromptOptions,
): Turn<AcpUpdate> {
  const turn = new DeliveredTurn(tracker, waiting, prompt, options);
  // A caller who only iterates gets the failure from the loop.
  turn.outcome.catch(ignore);
  return Object.assign(turn.outcome, {
    deliveryId: turn.deliveryId,
    frames: () => turn.frames(),
    [Symbol.asyncIterator]: () => turn.updates(),
  });
}
