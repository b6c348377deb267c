// Decides which of a session's notifications are a replay of its history.
//
// The window is open while a load, resume or fork of the session is unanswered, and each update in it is a replay.
// A state update is the exception: the last one before the response is the session's present state, and any other is
// history. So a state update is held, with what follows it, until more history or the response tells which it was.
import { Acp, updateOf } from "../../protocol/acp.js";
import type { AgentMessage } from "../../protocol/agent-line.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { changesCatalog } from "../../runstate/catalog.js";

const MAX_HELD_FRAMES = 16;

export interface Verdict {
  frame: AgentMessage;
  isReplay: boolean;
}

const tellsNoHistory = (update: JsonObject): boolean =>
  changesCatalog(update) ||
  ["usage_update", "session_info_update", "replay_complete"].includes(update.sessionUpdate as string);

export class ReplayWindow {
  /** The ids of the requests that keep it open. */
  readonly #causes = new Set<unknown>();
  #held: AgentMessage[] = [];

  get isOpen(): boolean {
    return this.#causes.size > 0;
  }

  open(cause: unknown): void {
    this.#causes.add(cause);
  }

  /** Returns whether `cause` was keeping it open. */
  close(cause: unknown): boolean {
    return this.#causes.delete(cause);
  }

  closeAll(): void {
    this.#causes.clear();
  }

  /** Takes a notification while this window or a parent session's is open. Returns the frames that are now decided. */
  admit(frame: AgentMessage, isInTurn: boolean): Verdict[] {
    const update = updateOf(frame.message);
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
}
