// Puts an agent's request to the user's handlers, and makes the response from what they give.
import { Acp, cancelledAnswer, needsEditor, permissionSubject } from "../../protocol/acp.js";
import { ErrorCode, messageOf, RuntimeError } from "../../protocol/errors.js";
import type { JsonObject, ParamsOf } from "../../protocol/generated/types.js";
import { asArray, asObject, isObject } from "../../protocol/json.js";
import type { AcpToolCall } from "../acp-types.js";
import { hasReason, isConnectionLost } from "../link/transport.js";
import type { AgentRequest, PermissionOption, SessionOptions, SessionServices } from "../types.js";

export type Answer = Pick<ParamsOf<"acpRespond">, "result" | "error">;

/** The user's handlers, and their `services` opened for one session. */
export interface Handlers extends Omit<SessionOptions, "services"> {
  served: SessionServices | undefined;
}

export function handlersOf(options: SessionOptions, cwd: string, additional?: unknown): Handlers {
  const additionalDirectories = asArray(additional).filter((one) => typeof one === "string");
  return {
    owner: options.owner,
    // The options may be an instance, whose methods need their `this`.
    onPermission: options.onPermission?.bind(options),
    onRequest: options.onRequest?.bind(options),
    onError: options.onError?.bind(options),
    served: options.services?.open({ cwd, additionalDirectories }),
  };
}

export function hasHandler({ onPermission, onRequest, served }: Handlers, method: string): boolean {
  if (method === Acp.requestPermission) return onPermission !== undefined;
  return onRequest !== undefined || (served !== undefined && needsEditor(method));
}

export function report(handlers: Handlers, error: unknown): void {
  if (!isConnectionLost(error) && !hasReason(error, "request_not_open")) (handlers.onError ?? console.error)(error);
}

async function askPermission(
  handlers: Handlers,
  request: AgentRequest,
  known?: JsonObject,
): Promise<JsonObject | undefined> {
  const toolCall = (known ?? permissionSubject(request.params)) as AcpToolCall;
  const options = asArray(asObject(request.params).options).filter(isObject) as unknown as PermissionOption[];
  const optionId = await handlers.onPermission?.({ ...request, toolCall, options });
  if (optionId === undefined) return undefined;
  if (optionId === null) return cancelledAnswer(request.method);
  const offered = options.map((option) => option.optionId);
  if (offered.includes(optionId)) return { outcome: { outcome: "selected", optionId } };
  throw new TypeError(`onPermission gave ${JSON.stringify(optionId)}; the options are ${JSON.stringify(offered)}`);
}

/** A refusal, such as of a file that is missing, is an ordinary answer and no fault of the host's. */
const serve = (served: SessionServices, request: AgentRequest): Promise<Answer> =>
  served.serve(request).then(
    (result) => ({ result }),
    (error: unknown) => {
      if (!(error instanceof RuntimeError)) throw error;
      return { error: { code: error.code, message: error.message } };
    },
  );

/** Gives `undefined` if the handler leaves the request to someone else. */
export async function ask(
  handlers: Handlers,
  request: AgentRequest,
  toolCall?: JsonObject,
): Promise<Answer | undefined> {
  try {
    const isPermission = request.method === Acp.requestPermission;
    const result = await (isPermission ? askPermission(handlers, request, toolCall) : handlers.onRequest?.(request));
    if (result !== undefined) return { result };
    const isServed = needsEditor(request.method) && !request.signal.aborted;
    return handlers.served && isServed ? await serve(handlers.served, request) : undefined;
  } catch (error) {
    if (request.signal.aborted) return undefined;
    report(handlers, error);
    // Left unanswered, the turn would wait for ever.
    return { error: { code: ErrorCode.internal, message: messageOf(error) } };
  }
}
