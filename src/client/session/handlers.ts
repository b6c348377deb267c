// Puts an agent's request to the user's handlers, and makes the response from what they give.
import { Acp, cancelledAnswer, permissionSubject } from "../../protocol/acp.js";
import { ErrorCode, messageOf } from "../../protocol/errors.js";
import type { JsonObject, ParamsOf } from "../../protocol/generated/types.js";
import { asArray, asObject, isObject } from "../../protocol/json.js";
import { hasReason, isConnectionLost } from "../link/transport.js";
import type { AgentRequest, PermissionOption, SessionOptions } from "../types.js";

export type Answer = Pick<ParamsOf<"acpRespond">, "result" | "error">;

export const hasHandler = (handlers: SessionOptions, method: string): boolean =>
  (method === Acp.requestPermission ? handlers.onPermission : handlers.onRequest) !== undefined;

export function report(handlers: SessionOptions, error: unknown): void {
  if (!isConnectionLost(error) && !hasReason(error, "request_not_open")) (handlers.onError ?? console.error)(error);
}

async function askPermission(handlers: SessionOptions, request: AgentRequest): Promise<JsonObject | undefined> {
  const options = asArray(asObject(request.params).options).filter(isObject) as unknown as PermissionOption[];
  const optionId = await handlers.onPermission?.({ ...request, toolCall: permissionSubject(request.params), options });
  if (optionId === undefined) return undefined;
  if (optionId === null) return cancelledAnswer(request.method);
  const offered = options.map((option) => option.optionId);
  if (offered.includes(optionId)) return { outcome: { outcome: "selected", optionId } };
  throw new TypeError(`onPermission gave ${JSON.stringify(optionId)}; the options are ${JSON.stringify(offered)}`);
}

/** Gives `undefined` if the handler leaves the request to someone else. */
export async function ask(handlers: SessionOptions, request: AgentRequest): Promise<Answer | undefined> {
  try {
    const isPermission = request.method === Acp.requestPermission;
    const result = await (isPermission ? askPermission(handlers, request) : handlers.onRequest?.(request));
    return result === undefined ? undefined : { result };
  } catch (error) {
    if (request.signal.aborted) return undefined;
    report(handlers, error);
    // Left unanswered, the turn would wait for ever.
    return { error: { code: ErrorCode.internal, message: messageOf(error) } };
  }
}
