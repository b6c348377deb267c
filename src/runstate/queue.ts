// The queue that deliveries and `prompt` calls wait in.
import { Acp, acpRequest, freeRequestId, hasFailed } from "../protocol/acp.js";
import { type RuntimeError, refusal } from "../protocol/errors.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { MAX_QUEUED_DELIVERIES } from "../protocol/limits.js";
import { budgetRefusal } from "./budget.js";
import { cancelTurn } from "./cancel.js";
import type { Draft } from "./draft.js";
import type { Context, Input } from "./input.js";
import type { QueueItem, SessionState } from "./state.js";
import { promptSent } from "./turns.js";

export const isDelivery = (item: QueueItem): boolean => item.mode !== "call";
const isPassive = (item: QueueItem): boolean => item.mode === "passive";

export const hasWaitingContext = (state: SessionState): boolean =>
  state.hasHandoffContext || state.queue.some(isPassive);

/** Why the session may not begin another turn, if it may not. */
export function turnRefusal(state: SessionState, context: Context): RuntimeError | undefined {
  if (context.quiescing) return refusal("quiescing", "the runtime is quiescing and takes no new turns; restart it");
  return budgetRefusal(state, (context.inheritedSettings ?? state.settings).budget, context);
}

export function queueRefusal(state: SessionState): RuntimeError | undefined {
  if (state.queue.filter(isDelivery).length + state.steers.length < MAX_QUEUED_DELIVERIES) return undefined;
  return refusal("queue_full", `the session has ${MAX_QUEUED_DELIVERIES} queued deliveries; withdraw one, or wait`);
}

function take(draft: Draft, wanted: (item: QueueItem) => boolean): QueueItem[] {
  const { queue } = draft.state;
  const taken = queue.filter(wanted);
  if (taken.length > 0) draft.set({ queue: queue.filter((item) => !wanted(item)) });
  return taken;
}

export function failCalls(draft: Draft, error: RuntimeError): void {
  for (const { id } of take(draft, (item) => !isDelivery(item))) {
    draft.effect({ type: "callFailed", callId: id, error });
  }
}

export function withdraw(draft: Draft, wanted: (item: QueueItem) => boolean): void {
  for (const { id } of take(draft, (item) => isDelivery(item) && wanted(item))) {
    draft.moveDelivery({ deliveryId: id, turnState: "ended", stopReason: "withdrawn" });
  }
}

/** Sends a prompt with the waiting context, a handoff's transcript and passive deliveries, in front of its blocks. */
function sendPrompt(draft: Draft, request: JsonObject, actor: string, item?: QueueItem): void {
  const passives = take(draft, isPassive);
  draft.send(request, actor, { item, passives, hasHandoffContext: draft.state.hasHandoffContext });
  draft.set({ hasHandoffContext: false });
  const waiter = item && (isDelivery(item) ? { deliveryId: item.id } : { callId: item.id });
  promptSent(draft, { requestId: request.id as RequestId, ...waiter }, actor);
  const earlier = draft.state.turn?.attachedDeliveries ?? [];
  draft.setTurn({ attachedDeliveries: [...earlier, ...passives.map(({ id }) => id)] });
}

export function sendRawPrompt(draft: Draft, { message }: Extract<Input, { type: "rawPrompt" }>): void {
  sendPrompt(draft, message, draft.context.actor);
}

function requestFor({ context, state }: Draft, method: string, item: QueueItem): JsonObject {
  const preferred = isDelivery(item) ? `delivery:${item.id}` : item.id;
  return acpRequest(freeRequestId(preferred, context.requestIdsInUse), method, { sessionId: state.sessionId });
}

export function advanceQueue(draft: Draft): void {
  const { state, context } = draft;
  const next = state.queue.find((item) => !isPassive(item));
  if (!next) return;
  const refused = turnRefusal(state, context);
  if (refused) failCalls(draft, refused);
  if (refused || state.turn || state.paused || state.agentId === null || state.stopping || !context.ready) return;
  take(draft, (item) => item === next);
  if (isDelivery(next)) draft.moveDelivery({ deliveryId: next.id, turnState: "started" }, next.actor);
  sendPrompt(draft, requestFor(draft, Acp.prompt, next), next.actor, next);
}

/** Where the agent cannot be steered, the turn is cancelled and the steer runs next, after any earlier ones. */
function cutIn(draft: Draft, item: QueueItem): void {
  const { queue, turn, stopping } = draft.state;
  const place = queue.findLastIndex(({ mode }) => mode === "steer") + 1;
  draft.set({ queue: queue.toSpliced(place, 0, item) });
  if (turn?.cancelledFor.length === 0 && stopping === null) {
    cancelTurn(draft, { why: "steer", actor: item.actor });
  }
}

export function deliver(draft: Draft, { deliveryId, mode, payload }: Extract<Input, { type: "deliver" }>): void {
  const { state, context } = draft;
  const { actor } = payload;
  const item = { id: deliveryId, mode, actor };
  const canSteer = state.turn?.cancelledFor.length === 0 && context.ready && context.abilities?.canSteer;
  const turnState = mode === "passive" ? "none" : mode === "steer" && canSteer ? "steered" : "queued";
  draft.moveDelivery({ deliveryId, turnState, payload });
  if (turnState === "steered") {
    const request = requestFor(draft, Acp.steer, item);
    draft.send(request, actor, { item });
    draft.set({ steers: [...state.steers, { requestId: request.id as RequestId, deliveryId, actor }] });
  } else if (mode === "steer") cutIn(draft, item);
  else draft.set({ queue: [...state.queue, item] });
}

export function steerAnswered(draft: Draft, response: JsonObject): void {
  const { steers, turn, lastStopReason } = draft.state;
  const steer = steers.find(({ requestId }) => requestId === response.id);
  if (!steer) return;
  const { deliveryId, actor } = steer;
  draft.set({ steers: steers.filter((other) => other !== steer) });
  // Codex tells some failures as an outcome.
  const isRefused = hasFailed(response) || asObject(response.result).outcome === "failed";
  if (isRefused) {
    draft.moveDelivery({ deliveryId, turnState: "queued" });
    cutIn(draft, { id: deliveryId, mode: "steer", actor });
  } else if (turn) draft.setTurn({ attachedDeliveries: [...turn.attachedDeliveries, deliveryId] });
  else {
    draft.moveDelivery({
      deliveryId,
      turnState: "ended",
      stopReason: lastStopReason ?? "end_turn",
    });
  }
}
