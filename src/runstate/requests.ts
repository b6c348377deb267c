// An agent's requests: open until answered, withdrawn or abandoned.
import { Acp, acpFailure, acpResult, cancelledAnswer, isQuestion } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { JsonObject, Notes, RequestId } from "../protocol/generated/types.js";
import { decidePermission } from "./policy.js";
import type { OpenRequest } from "./state.js";
import type { Transition } from "./transition.js";

export const requestCancelled = (id: unknown): JsonObject =>
  acpFailure(id, { code: ErrorCode.requestCancelled, message: "Request cancelled" });

/** Answers a request that needs nobody, so that it never counts as open. Returns whether it did. */
function settleAtOnce(transition: Transition, { id, method, sequence }: OpenRequest, params: unknown): boolean {
  const { state, settings } = transition;
  // It crossed the cancel on the wire, and the turn cannot end until it is answered.
  if (isQuestion(method) && state.turn && state.turn.cancelledFor.length > 0) {
    transition.send(acpResult(id, cancelledAnswer(method)), RUNTIME_ACTOR);
    transition.note("requestClosed", { sequence, cause: "answered" });
    return true;
  }
  const verdict = method === Acp.requestPermission ? decidePermission(settings.permissions, state, params) : undefined;
  if (!verdict) return false;
  transition.note("permissionDecided", { sequence, ...verdict });
  transition.send(acpResult(id, { outcome: { outcome: "selected", optionId: verdict.optionId } }), RUNTIME_ACTOR);
  return true;
}

export function openRequest(transition: Transition, sequence: number, message: JsonObject): void {
  const request = { sequence, id: message.id as RequestId, method: message.method as string };
  if (settleAtOnce(transition, request, message.params)) return;
  const { requests, reported, state, stateBeforeQuestion } = transition.state;
  transition.set({ requests: [...requests, request] });
  if (isQuestion(request.method) && reported === null) {
    transition.set({ state: "requires_action", stateBeforeQuestion: stateBeforeQuestion ?? state });
  }
}

export function closeRequest(transition: Transition, sequence: number, cause: Notes["requestClosed"]["cause"]): void {
  const closed = transition.state.requests.find((request) => request.sequence === sequence);
  if (!closed) return;
  const requests = transition.state.requests.filter((request) => request !== closed);
  transition.set({ requests });
  transition.note("requestClosed", { sequence, cause });
  transition.effect({ type: "requestClosed", id: closed.id });
  const { stateBeforeQuestion, interruption } = transition.state;
  if (stateBeforeQuestion !== null && !requests.some(({ method }) => isQuestion(method))) {
    transition.become(stateBeforeQuestion, interruption);
  }
}

export function requestAnswered(transition: Transition, id: unknown): void {
  const request = transition.state.requests.find((open) => open.id === id);
  if (request) closeRequest(transition, request.sequence, "answered");
}

/** ACP wants a response to a withdrawn request too, and no host may give one any more. */
export function requestWithdrawn(transition: Transition, id: unknown): void {
  const request = transition.state.requests.find((open) => open.id === id);
  if (!request) return;
  closeRequest(transition, request.sequence, "withdrawn");
  transition.send(requestCancelled(id), RUNTIME_ACTOR);
}

export function cancelQuestions(transition: Transition, actor: string): void {
  for (const { id, method, sequence } of transition.state.requests) {
    if (!isQuestion(method)) continue;
    transition.send(acpResult(id, cancelledAnswer(method)), actor);
    closeRequest(transition, sequence, "answered");
  }
  // A turn cannot end while one of its subagents waits for a person.
  transition.effect({ type: "cancelSubagentQuestions", actor });
}
