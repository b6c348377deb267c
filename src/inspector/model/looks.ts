// How a session is labelled and grouped: by why it needs attention, and else by its state.
import type { Attention, RunState } from "../../protocol/generated/types.js";

export type Look = Attention | "waiting" | "running" | "idle";

export function lookOf({ attention, state }: RunState): Look {
  if (attention) return attention;
  // A runtime of an earlier release gives no attention.
  if (state === "done") return "unread";
  return state === "requires_action" ? "waiting" : state;
}

export const LOOKS: Record<Look, { name: string; heading: string }> = {
  request: { name: "Needs you", heading: "Needs you" },
  interrupted: { name: "Interrupted", heading: "Interrupted" },
  held: { name: "Queue held", heading: "Queue held" },
  failed: { name: "Failed", heading: "Failed" },
  unread: { name: "Done", heading: "Done, unread" },
  waiting: { name: "Waiting", heading: "Waiting" },
  running: { name: "Running", heading: "Running" },
  idle: { name: "Idle", heading: "Idle" },
};
