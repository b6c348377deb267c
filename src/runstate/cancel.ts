import { Acp, acpNotification } from "../protocol/acp.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { StopCause } from "../protocol/generated/types.js";
import type { Draft } from "./draft.js";
import type { Input } from "./input.js";
import { cancelQuestions } from "./requests.js";
import type { Turn } from "./state.js";

const QUIESCE_GRACE_MS = 2000;

interface Cancellation {
  why: Turn["cancelledFor"][number];
  actor?: string;
  reason?: string | undefined;
  kill?: { afterMs: number; cause: StopCause } | undefined;
}

export function cancelTurn(draft: Draft, { why, actor = RUNTIME_ACTOR, reason, kill }: Cancellation): void {
  const { sessionId, turn } = draft.state;
  const meta = reason === undefined ? undefined : { reason };
  draft.send(acpNotification(Acp.cancel, { sessionId, _meta: meta }), actor);
  cancelQuestions(draft, actor);
  if (!turn) return;
  draft.setTurn({ cancelledFor: [...new Set([...turn.cancelledFor, why])] });
  const at = kill ? draft.context.monotonic + kill.afterMs : Number.POSITIVE_INFINITY;
  if (kill && at < (turn.kill?.at ?? Number.POSITIVE_INFINITY)) draft.setTurn({ kill: { at, cause: kill.cause } });
}

export function cancelByHost(draft: Draft, input: Extract<Input, { type: "cancel" }>): void {
  const { reason, killAfterMs: afterMs } = input;
  const kill = afterMs === undefined ? undefined : ({ afterMs, cause: "cancel_timeout" } as const);
  cancelTurn(draft, { why: "host", actor: draft.context.actor, reason, kill });
}

export function cancelForQuiesce(draft: Draft): void {
  const kill = { afterMs: QUIESCE_GRACE_MS, cause: "shutdown" } as const;
  if (draft.state.turn) cancelTurn(draft, { why: "quiesce", kill });
}

export function enforceKill(draft: Draft): void {
  const kill = draft.state.turn?.kill;
  if (!kill || kill.at === null || kill.at > draft.context.monotonic) return;
  draft.setTurn({ kill: { ...kill, at: null } });
  draft.effect({ type: "stopAgent", cause: kill.cause });
}
