import { Acp, acpNotification } from "../protocol/acp.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { StopCause } from "../protocol/generated/types.js";
import type { Input } from "./input.js";
import { cancelQuestions } from "./requests.js";
import type { Turn } from "./state.js";
import type { Transition } from "./transition.js";

const QUIESCE_GRACE_MS = 2000;

interface Cancellation {
  why: Turn["cancelledFor"][number];
  actor?: string;
  reason?: string | undefined;
  kill?: { afterMs: number; cause: StopCause } | undefined;
}

export function cancelTurn(transition: Transition, { why, actor = RUNTIME_ACTOR, reason, kill }: Cancellation): void {
  const { sessionId, turn } = transition.state;
  const meta = reason === undefined ? undefined : { reason };
  transition.send(acpNotification(Acp.cancel, { sessionId, _meta: meta }), actor);
  cancelQuestions(transition, actor);
  if (!turn) return;
  transition.setTurn({ cancelledFor: [...new Set([...turn.cancelledFor, why])] });
  const at = kill ? transition.context.now + kill.afterMs : Number.POSITIVE_INFINITY;
  if (kill && at < (turn.kill?.at ?? Number.POSITIVE_INFINITY)) transition.setTurn({ kill: { at, cause: kill.cause } });
}

export function cancelByHost(transition: Transition, input: Extract<Input, { type: "cancel" }>): void {
  const { actor, reason, killAfterMs: afterMs } = input;
  const kill = afterMs === undefined ? undefined : ({ afterMs, cause: "cancel_timeout" } as const);
  cancelTurn(transition, { why: "host", actor, reason, kill });
}

export function cancelForQuiesce(transition: Transition): void {
  const kill = { afterMs: QUIESCE_GRACE_MS, cause: "shutdown" } as const;
  if (transition.state.turn) cancelTurn(transition, { why: "quiesce", kill });
}

export function enforceKill(transition: Transition): void {
  const kill = transition.state.turn?.kill;
  if (!kill || kill.at > transition.context.now) return;
  transition.setTurn({ kill: null });
  transition.effect({ type: "stopAgent", cause: kill.cause });
}
