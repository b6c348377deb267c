import { Acp, cancelledAnswer, permissionSubject } from "../../protocol/acp.js";
import { ErrorCode, messageOf } from "../../protocol/errors.js";
import { kindOf } from "../../protocol/frame.js";
import type { FollowedFrame, JsonObject, ParamsOf, RequestId, SessionDetail } from "../../protocol/generated/types.js";
import { asArray, asObject, isObject } from "../../protocol/json.js";
import { hasReason, isConnectionLost } from "../link/transport.js";
import type { AgentRequest, PermissionOption, SessionOptions } from "../types.js";
import { findOpenRequests, isStillOpen } from "./open-requests.js";
import type { Ownership } from "./ownership.js";
import { allReached } from "./progress.js";
import { noteOf, type Tracker } from "./tracker.js";

type Answer = Pick<ParamsOf<"acpRespond">, "result" | "error">;

/** Puts each open request of a session to the user's handlers, once, and sends the answer. */
export class Answerer {
  readonly #open = new Map<number, AbortController>();

  constructor(
    private readonly tracker: Tracker,
    private readonly ownership: Ownership,
    private readonly handlers: SessionOptions,
  ) {}

  start(detail: SessionDetail): void {
    if (!this.handlers.onPermission && !this.handlers.onRequest) return;
    const { events, persist } = this.tracker;
    events.on("frame", (frame) => this.#onFrame(frame));
    events.on("closed", (reason) => {
      for (const request of this.#open.values()) request.abort(reason);
    });
    findOpenRequests(persist, detail).then(
      (requests) => requests.map(([sequence, message]) => this.#take(sequence, message)),
      (error: unknown) => this.#report(error),
    );
  }

  #onFrame(frame: FollowedFrame): void {
    if (frame.direction === "in" && kindOf(frame.message) === "request") this.#take(frame.sequence, frame.message);
    const closed = noteOf(frame, "requestClosed");
    if (closed) this.#open.get(closed.sequence)?.abort(closed.cause);
  }

  #take(sequence: number, { id, method, params }: JsonObject): void {
    const { sessionId, signal } = this.tracker;
    const handler = method === Acp.requestPermission ? this.handlers.onPermission : this.handlers.onRequest;
    if (!handler || signal.aborted) return;
    const closer = new AbortController();
    closer.signal.addEventListener("abort", () => this.#open.delete(sequence));
    this.#open.set(sequence, closer);
    const request = { id: id as RequestId, method: method as string, params, sessionId, sequence };
    this.#serve({ ...request, signal: closer.signal }).catch((error: unknown) => {
      if (!closer.signal.aborted && !hasReason(error, "request_not_open")) this.#report(error);
    });
  }

  async #serve(request: AgentRequest): Promise<void> {
    const { id, sessionId, sequence, signal } = request;
    const { persist, actor, turnReaders } = this.tracker;
    // A question makes sense only after the updates that led to it.
    await allReached(turnReaders, sequence - 1);
    // Only the owner may answer, so a host that has lost the session asks nobody. An agent that was recovered just as
    // the link dropped has no owner yet, and is taken back here.
    if (!actor.shared && !(await this.ownership.takeBack(persist))) return;
    // The request may have closed before its frame was read, perhaps by a rule. It must then not reach a person.
    if (!(await isStillOpen(persist, sessionId, sequence))) this.#open.get(sequence)?.abort();
    if (signal.aborted) return;
    const answer = await this.#ask(request);
    if (!answer || signal.aborted) return;
    const agentId = await persist("agentForSession", { sessionId });
    if (agentId === null || signal.aborted) return;
    await persist("acpRespond", { agentId, id, sequence, ...answer, ...actor });
  }

  async #ask(request: AgentRequest): Promise<Answer | undefined> {
    try {
      const result = await (request.method === Acp.requestPermission
        ? this.#askPermission(request)
        : this.handlers.onRequest?.(request));
      return result === undefined ? undefined : { result };
    } catch (error) {
      if (request.signal.aborted) return undefined;
      this.#report(error);
      // Left unanswered, the turn would wait for ever.
      return { error: { code: ErrorCode.internal, message: messageOf(error) } };
    }
  }

  async #askPermission(request: AgentRequest): Promise<JsonObject | undefined> {
    const options = asArray(asObject(request.params).options).filter(isObject) as unknown as PermissionOption[];
    const optionId = await this.handlers.onPermission?.({
      ...request,
      toolCall: permissionSubject(request.params),
      options,
    });
    if (optionId === undefined) return undefined;
    if (optionId === null) return cancelledAnswer(request.method);
    const offered = options.map((option) => option.optionId);
    if (offered.includes(optionId)) return { outcome: { outcome: "selected", optionId } };
    throw new TypeError(`onPermission gave ${JSON.stringify(optionId)}; the options are ${JSON.stringify(offered)}`);
  }

  #report(error: unknown): void {
    if (!this.tracker.signal.aborted && !isConnectionLost(error)) (this.handlers.onError ?? console.error)(error);
  }
}
