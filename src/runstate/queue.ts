// The queue that deliveries and `prompt` calls wait in.
import { Acp, acpRequest, hasFailed } from "../protocol/acp.js";
import { type RuntimeError, refusal } from "../protocol/errors.js";
import type { ContentBlock, JsonObject, RequestId } from "../protocol/generated/types.js";
import { asArray, asObject } from "../protocol/json.js";
import { MAX_QUEUED_DELIVERIES } from "../protocol/limits.js";
import { budgetRefusal } from "./budget.js";
import { cancelTurn } from "./cancel.js";
import type { Context, Input } from "./input.js";
import type { QueueItem, SessionState } from "./state.js";
import type { Transition } from "./transition.js";
import { promptSent } from "./turns.js";

export const isDelivery = (item: QueueItem): boolean => item.mode !== "call";
const isPassive = (item: QueueItem): boolean => item.mode === "passive";

export const hasWaitingContext = (state: SessionState): boolean =>
  state.hasHandoffContext || state.queue.some(isPassive);

/** Why the session may not begin another turn, if it may not. */
export function turnRefusal(state: SessionState, context: Context): RuntimeError | undefined {
  if (context.quiescing) return refusal("quiescing", "the runtime is quiescing and takes no new turns; restart it");
  return budgetRefusal(state, (context.inheritedSettings ?? state.settings).budget, context.now);
}

export function queueRefusal(state: SessionState): RuntimeError | undefined {
  if (state.queue.filter(isDelivery).length + state.steers.length < MAX_QUEUED_DELIVERIES) return undefined;
  return refusal("queue_full", `the session has ${MAX_QUEUED_DELIVERIES} queued deliveries; withdraw one, or wait`);
}

function take(transition: Transition, wanted: (item: QueueItem) => boolean): QueueItem[] {
  const { queue } = transition.state;
  const taken = queue.filter(wanted);
  if (taken.length > 0) transition.set({ queue: queue.filter((item) => !wanted(item)) });
  return taken;
}

export function failCalls(transition: Transition, error: RuntimeError): void {
  for (const { id } of take(transition, (item) => !isDelivery(item))) {
    transition.effect({ type: "callFailed", callId: id, error });
  }
}

export function withdraw(transition: Transition, wanted: (item: QueueItem) => boolean): void {
  for (const { id } of take(transition, (item) => isDelivery(item) && wanted(item))) {
    transition.effect({ type: "deliveryMoved", deliveryId: id, turnState: "ended", stopReason: "withdrawn" });
  }
}

/** Sends a prompt with the waiting context, a handoff's transcript and passive deliveries, in front of its blocks. */
function sendPrompt(transition: Transition, request: JsonObject, actor: string, item?: QueueItem): void {
  const { context, state } = transition;
  const passives = take(transition, isPassive);
  const params = asObject(request.params);
  const front: ContentBlock[] = [
    ...(state.hasHandoffContext ? context.handoffContext() : []),
    ...passives.flatMap((passive) => context.payloadOf(passive).prompt),
  ];
  transition.set({ hasHandoffContext: false });
  transition.send({ ...request, params: { ...params, prompt: [...front, ...asArray(params.prompt)] } }, actor);
  const waiter = item && (isDelivery(item) ? { deliveryId: item.id } : { callId: item.id });
  promptSent(transition, { requestId: request.id as RequestId, ...waiter }, params);
  transition.setTurn({
    attachedDeliveries: [...(transition.state.turn?.attachedDeliveries ?? []), ...passives.map(({ id }) => id)],
  });
}

export function sendRawPrompt(transition: Transition, { message, actor }: Extract<Input, { type: "rawPrompt" }>): void {
  sendPrompt(transition, message, actor);
}

function requestFor(transition: Transition, method: string, item: QueueItem): { request: JsonObject; actor: string } {
  const { prompt, meta, extra, actor } = transition.context.payloadOf(item);
  const id = transition.context.freeId(isDelivery(item) ? `delivery:${item.id}` : item.id);
  const params = { ...extra, sessionId: transition.state.sessionId, prompt, ...(meta && { _meta: meta }) };
  return { request: acpRequest(id, method, params), actor };
}

export function advanceQueue(transition: Transition): void {
  const { state, context } = transition;
  const next = state.queue.find((item) => !isPassive(item));
  if (!next) return;
  const refused = turnRefusal(state, context);
  if (refused) failCalls(transition, refused);
  if (refused || state.turn || state.paused || state.agentId === null || state.stopping || !context.ready) return;
  take(transition, (item) => item === next);
  const { request, actor } = requestFor(transition, Acp.prompt, next);
  sendPrompt(transition, request, actor, next);
  if (isDelivery(next)) transition.effect({ type: "deliveryMoved", deliveryId: next.id, turnState: "started" });
}

/** Where the agent cannot be steered, the turn is cancelled and the steer runs next, after any earlier ones. */
function cutIn(transition: Transition, item: QueueItem): void {
  const { queue, turn, stopping } = transition.state;
  const place = queue.findLastIndex(({ mode }) => mode === "steer") + 1;
  transition.set({ queue: queue.toSpliced(place, 0, item) });
  transition.effect({ type: "deliveryMoved", deliveryId: item.id, turnState: "queued" });
  if (turn?.cancelledFor.length === 0 && stopping === null) {
    cancelTurn(transition, { why: "steer", actor: transition.context.payloadOf(item).actor });
  }
}

export function deliver(transition: Transition, { deliveryId, mode }: Extract<Input, { type: "deliver" }>): void {
  const { state, context } = transition;
  const item = { id: deliveryId, mode };
  if (mode !== "steer") {
    transition.set({ queue: [...state.queue, item] });
    transition.effect({ type: "deliveryMoved", deliveryId, turnState: mode === "passive" ? "none" : "queued" });
  } else if (state.turn?.cancelledFor.length === 0 && context.ready && context.abilities?.canSteer) {
    const { request, actor } = requestFor(transition, Acp.steer, item);
    transition.send(request, actor);
    transition.set({ steers: [...state.steers, { requestId: request.id as RequestId, deliveryId }] });
    transition.effect({ type: "deliveryMoved", deliveryId, turnState: "steered" });
  } else cutIn(transition, item);
}

export function steerAnswered(transition: Transition, response: JsonObject): void {
  const { steers, turn, lastStopReason } = transition.state;
  const deliveryId = steers.find(({ requestId }) => requestId === response.id)?.deliveryId;
  if (deliveryId === undefined) return;
  transition.set({ steers: steers.filter((steer) => steer.deliveryId !== deliveryId) });
  // Codex tells some failures as an outcome.
  const isRefused = hasFailed(response) || asObject(response.result).outcome === "failed";
  if (isRefused) cutIn(transition, { id: deliveryId, mode: "steer" });
  else if (turn) transition.setTurn({ attachedDeliveries: [...turn.attachedDeliveries, deliveryId] });
  else {
    transition.effect({
      type: "deliveryMoved",
      deliveryId,
      turnState: "ended",
      stopReason: lastStopReason ?? "end_turn",
    });
  }
}
