// What hosts conclude from a run state.
import type { Attention, RunState } from "./generated/types.js";

/** An interrupted session requires action too, but its turn is over. */
export const isInTurn = ({ state, interruption }: Pick<RunState, "state" | "interruption">): boolean =>
  interruption === null && (state === "running" || state === "requires_action");

/** Whether `runStates` lists the session. */
export const isActive = ({ state, agentId, attention }: Pick<RunState, "state" | "agentId" | "attention">): boolean =>
  state !== "idle" || agentId !== null || Boolean(attention);

/** Most pressing first. */
export const ATTENTIONS: readonly Attention[] = ["request", "interrupted", "held", "failed", "unread"];

/** For sorting: sessions that need a person come first, then those that wait or work, then the idle ones. */
export function urgencyOf({ attention, state }: Pick<RunState, "attention" | "state">): number {
  if (attention) return ATTENTIONS.indexOf(attention);
  return ATTENTIONS.length + ["requires_action", "done", "running", "idle"].indexOf(state);
}
