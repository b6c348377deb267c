import type { SessionState } from "./state.js";

/** What holds of every state between two steps. */
const INVARIANTS: Record<string, (state: SessionState) => boolean> = {
  "a running session has a turn": ({ state, turn }) => state !== "running" || turn !== null,
  "a turn is running or waits for a person": ({ state, turn }) =>
    turn === null || state === "running" || state === "requires_action",
  "an interruption needs a person": ({ state, interruption }) => interruption === null || state === "requires_action",
  "an interruption is of a turn that has ended": ({ turn, interruption }) => interruption === null || turn === null,
  "the clock runs only in a turn": ({ turn, totals }) => turn !== null || totals.activeSince === null,
};

const isWaitedOn = ({ turn, requests, steers, queue }: SessionState): boolean =>
  turn !== null || requests.length + steers.length > 0 || queue.some(({ mode }) => mode === "call");

/** Throws if a step has broken an invariant. An imported state may come with one broken, which is no fault of a step. */
export function assertInvariants(before: SessionState, after: SessionState): void {
  for (const invariant in INVARIANTS) {
    const holds = INVARIANTS[invariant] as (state: SessionState) => boolean;
    if (!holds(after) && holds(before)) throw new Error(`a step broke the invariant that ${invariant}`);
  }
  if (before.agentId !== null && after.agentId === null && isWaitedOn(after)) {
    throw new Error("a session left its agent with a turn, a request or a call still open");
  }
}
