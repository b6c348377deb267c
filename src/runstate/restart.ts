import { refusal } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { Context, Input } from "./input.js";
import type { SessionState } from "./state.js";
import { step } from "./step.js";

/** What a session that was on an agent is told when the runtime starts again. */
export const restartInput = (lastActivityAt: number): Input => ({
  type: "unbind",
  departure: { cause: "restart", lastActivityAt },
  error: refusal("shutting_down", "the runtime restarted"),
});

/** The state as the next runtime will find it, for readers of a journal that none has open. */
export function afterRestart(state: SessionState, lastActivityAt: number): SessionState {
  if (state.agentId === null) return state;
  const context: Context = {
    now: lastActivityAt,
    monotonic: 0,
    actor: RUNTIME_ACTOR,
    nextSequence: 0,
    lastHeardAt: 0,
    abilities: null,
    ready: false,
    quiescing: false,
    inheritedSettings: undefined,
    requestIdsInUse: new Set(),
  };
  return step(state, restartInput(lastActivityAt), context).state;
}
