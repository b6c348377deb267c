// What hosts conclude from a run state.
import type { RunState } from "./generated/types.js";

/** An interrupted session requires action too, but its turn is over. */
export const isInTurn = ({ state, interruption }: Pick<RunState, "state" | "interruption">): boolean =>
  interruption === null && (state === "running" || state === "requires_action");
