// Why a person should look at a session. It follows from the state alone, and is never stored.
import { isQuestion } from "../protocol/acp.js";
import type { Attention, HoldCause } from "../protocol/generated/types.js";
import type { QueueItem, SessionState } from "./state.js";

/** A stored delivery that waits for a turn of its own. */
export const wantsTurn = ({ mode }: QueueItem): boolean => mode === "followUp" || mode === "steer";

/** Why queued deliveries cannot run, whether or not a host has paused them too. Passive ones wait for nothing. */
export function heldBecause({ queue, notedLimits, agentId }: SessionState): HoldCause | null {
  if (!queue.some(wantsTurn)) return null;
  if (notedLimits.length > 0) return "budget";
  const hold = queue.find(({ heldFor }) => heldFor)?.heldFor;
  if (hold) return hold === "other_account" ? "sign_in" : hold;
  return agentId === null ? "no_agent" : null;
}

/** Whether it runs in its turn, although older deliveries are held. */
export const passesHold = ({ queue, notedLimits, agentId }: SessionState, item: QueueItem): boolean =>
  wantsTurn(item) && !item.heldFor && notedLimits.length === 0 && agentId !== null && queue.some((one) => one.heldFor);

export function attentionOf(state: SessionState): Attention | null {
  if (state.requests.some(({ method }) => isQuestion(method))) return "request";
  if (state.interruption !== null) return "interrupted";
  if (heldBecause(state) !== null) return "held";
  if (state.state !== "done") return null;
  return state.lastStopReason === "error" || state.endedOnBudget ? "failed" : "unread";
}
