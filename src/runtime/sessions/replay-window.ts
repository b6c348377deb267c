// Decides which of a session's notifications are a replay of its history.
//
// The window is open while a load, resume or fork of the session is unanswered, and each update in it is a replay.
// A state update is the exception: the last one before the response is the session's present state, and any other is
// history. So a state update is held, with what follows it, until more history or the response tells which it was.
//
// Some agents answer a load first and replay after. So where no history came before the response, or only a prompt
// without its answer, the window stays open until the agent falls quiet. A history begins with a user's message.
import { Acp, updateOf } from "../../protocol/acp.js";
import type { AgentMessage } from "../../protocol/agent-line.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { changesCatalog } from "../../runstate/catalog.js";
import type { Clock } from "../clock.js";

const MAX_HELD_FRAMES = 16;
const QUIET_MS = 250;
const MAX_LATE_MS = 10_000;
/** Keeps the window open after the response. */
const LATE = Symbol("late history");

export interface Verdict {
  frame: AgentMessage;
  isReplay: boolean;
}

const tellsNoHistory = (update: JsonObject): boolean =>
  changesCatalog(update) ||
  ["usage_update", "session_info_update", "replay_complete"].includes(update.sessionUpdate as string);

const isHistory = (update: JsonObject): boolean =>
  update.sessionUpdate !== undefined && update.sessionUpdate !== "state_update" && !tellsNoHistory(update);

const isUserMessage = ({ sessionUpdate }: JsonObject): boolean =>
  sessionUpdate === "user_message" || sessionUpdate === "user_message_chunk";

export class ReplayWindow {
  /** The ids of the requests that keep it open. */
  readonly #causes = new Set<unknown>();
  #held: AgentMessage[] = [];
  /** Whose words the history has ended with so far. */
  #lastSpeaker: "user" | "agent" | undefined;
  #late: { until: number; cancelTimer(): void; waiting: (() => void)[] } | undefined;

  /** `onQuiet` is called when the window has closed by itself. */
  constructor(
    private readonly clock: Clock,
    private readonly onQuiet: () => void,
  ) {}

  get isOpen(): boolean {
    return this.#causes.size > 0;
  }

  open(cause: unknown): void {
    this.#endLate();
    this.#causes.add(cause);
    this.#lastSpeaker = undefined;
  }

  /** A request that should have replayed the whole history has been answered. */
  awaitLateHistory(): void {
    if (this.#lastSpeaker === "agent" || this.#late) return;
    this.#causes.add(LATE);
    this.#late = { until: this.clock.monotonic() + MAX_LATE_MS, cancelTimer: this.#watchForQuiet(), waiting: [] };
  }

  /** Resolves once no late history is awaited. */
  quiet(): Promise<void> | undefined {
    const waiting = this.#late?.waiting;
    return waiting && new Promise((resolve) => waiting.push(resolve));
  }

  /** Returns whether `cause` was keeping it open. */
  close(cause: unknown): boolean {
    return this.#causes.delete(cause);
  }

  closeAll(): void {
    this.#endLate();
    this.#causes.clear();
  }

  /** Takes a notification while this window or a parent session's is open. Returns the frames that are now decided. */
  admit(frame: AgentMessage, isInTurn: boolean): Verdict[] {
    const update = updateOf(frame.message);
    if (this.#late && this.#causes.size === 1) return [{ frame, isReplay: this.#isLateHistory(update, isInTurn) }];
    this.#noteSpeaker(update);
    if (this.#held.length > 0 && this.#held.length < MAX_HELD_FRAMES && tellsNoHistory(update)) {
      this.#held.push(frame);
      return [];
    }
    const decided = this.release("history");
    const isState = update.sessionUpdate === "state_update";
    // An open turn would never end if its `idle` were taken for history.
    if (isState && isInTurn) decided.push({ frame, isReplay: false });
    else if (isState && this.isOpen) this.#held.push(frame);
    else decided.push({ frame, isReplay: frame.message.method === Acp.update });
    return decided;
  }

  /** Gives up the held frames, now that it is known what the state update at their head was. */
  release(heldState: "present" | "history"): Verdict[] {
    return this.#held.splice(0).map((frame, index) => ({ frame, isReplay: heldState === "history" || index > 0 }));
  }

  #noteSpeaker(update: JsonObject): void {
    if (isUserMessage(update)) this.#lastSpeaker = "user";
    else if (isHistory(update) || update.sessionUpdate === "replay_complete") this.#lastSpeaker = "agent";
  }

  #isLateHistory(update: JsonObject, isInTurn: boolean): boolean {
    const isOver = isInTurn || update.sessionUpdate === "state_update" || update.sessionUpdate === "replay_complete";
    if (!isOver && !isHistory(update)) return false;
    if (isOver || !(this.#lastSpeaker || isUserMessage(update))) {
      this.#endLate();
      this.clock.soon(this.onQuiet);
      return false;
    }
    this.#noteSpeaker(update);
    if (this.#late && this.clock.monotonic() < this.#late.until) {
      this.#late.cancelTimer();
      this.#late.cancelTimer = this.#watchForQuiet();
    }
    return true;
  }

  #watchForQuiet(): () => void {
    return this.clock.after(QUIET_MS, () => {
      this.#endLate();
      this.onQuiet();
    });
  }

  #endLate(): void {
    this.#causes.delete(LATE);
    this.#late?.cancelTimer();
    for (const resolve of this.#late?.waiting ?? []) resolve();
    this.#late = undefined;
  }
}
