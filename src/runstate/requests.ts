// An agent's requests: open until answered, withdrawn or abandoned.
import { Acp, acpFailure, acpResult, cancelledAnswer, isQuestion } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { JsonObject, Notes, RequestId } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import type { Draft } from "./draft.js";
import { decidePermission } from "./policy.js";
import { describeQuestion } from "./questions.js";
import type { OpenRequest } from "./state.js";

export const requestCancelled = (id: unknown): JsonObject =>
  acpFailure(id, { code: ErrorCode.requestCancelled, message: "Request cancelled" });

/** Answers a request that needs nobody, so that it never counts as open. Returns whether it did. */
function settleAtOnce(
  draft: Draft,
  { id, method, sequence }: Omit<OpenRequest, "isInChangeLog">,
  params: unknown,
): boolean {
  const { state, settings } = draft;
  // The question crossed a cancel on the wire, and the turn cannot end until the question is answered.
  if (isQuestion(method) && state.turn && state.turn.cancelledFor.length > 0) {
    draft.send(acpResult(id, cancelledAnswer(method)), RUNTIME_ACTOR);
    draft.note("requestClosed", { sequence, cause: "answered" });
    return true;
  }
  const verdict = method === Acp.requestPermission ? decidePermission(settings.permissions, state, params) : undefined;
  if (!verdict) return false;
  draft.note("permissionDecided", { sequence, ...verdict });
  draft.send(acpResult(id, { outcome: { outcome: "selected", optionId: verdict.optionId } }), RUNTIME_ACTOR);
  return true;
}

export function openRequest(draft: Draft, sequence: number, message: JsonObject): void {
  const request = { sequence, id: message.id as RequestId, method: message.method as string };
  if (settleAtOnce(draft, request, message.params)) return;
  const { requests, reported, state, interruption, stateBeforeQuestion } = draft.state;
  const { method } = request;
  draft.set({ requests: [...requests, { ...request, isInChangeLog: isQuestion(method) }] });
  if (!isQuestion(method)) return;
  const question = describeQuestion(draft.state, method, message.params);
  draft.record({ kind: "requestOpened", by: draft.context.actor, sequence, method, ...question });
  if (reported === null) {
    draft.move("waitBegan", interruption);
    draft.set({ stateBeforeQuestion: stateBeforeQuestion ?? state });
  }
}

interface Closing {
  by?: string;
  optionId?: string | null;
}

export function closeRequest(
  draft: Draft,
  sequence: number,
  cause: Notes["requestClosed"]["cause"],
  { by = draft.context.actor, optionId = null }: Closing = {},
): void {
  const closed = draft.state.requests.find((request) => request.sequence === sequence);
  if (!closed) return;
  const requests = draft.state.requests.filter((request) => request !== closed);
  draft.set({ requests });
  draft.note("requestClosed", { sequence, cause });
  if (closed.isInChangeLog) draft.record({ kind: "requestClosed", by, sequence, cause, optionId });
  draft.effect({ type: "requestClosed", id: closed.id });
  const { stateBeforeQuestion, interruption } = draft.state;
  if (stateBeforeQuestion !== null && !requests.some(({ method }) => isQuestion(method))) {
    draft.moveBack("waitEnded", stateBeforeQuestion, interruption);
  }
}

export function requestAnswered(draft: Draft, { id, result }: JsonObject): void {
  const request = draft.state.requests.find((open) => open.id === id);
  const optionId = asString(asObject(asObject(result).outcome).optionId);
  if (request) closeRequest(draft, request.sequence, "answered", { optionId });
}

/** ACP wants a response to a withdrawn request too, and no host may give one any more. */
export function requestWithdrawn(draft: Draft, id: unknown): void {
  const request = draft.state.requests.find((open) => open.id === id);
  if (!request) return;
  closeRequest(draft, request.sequence, "withdrawn");
  draft.send(requestCancelled(id), RUNTIME_ACTOR);
}

export function cancelQuestions(draft: Draft, actor: string): void {
  for (const { id, method, sequence } of draft.state.requests) {
    if (!isQuestion(method)) continue;
    draft.send(acpResult(id, cancelledAnswer(method)), actor);
    closeRequest(draft, sequence, "answered", { by: actor });
  }
  // A turn cannot end while one of its subagents waits for a person.
  draft.effect({ type: "cancelSubagentQuestions", actor });
}
