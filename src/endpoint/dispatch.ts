// Reads each line from the editor, and decides who deals with it.
import { ignore } from "../client/link/transport.js";
import { Acp, acpResult, reopensSession, sessionIdOf } from "../protocol/acp.js";
import { AcpErrorCode, invalidParams } from "../protocol/errors.js";
import { kindOf } from "../protocol/frame.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject, isObject, tryParse } from "../protocol/json.js";
import { FRAME_DEPTH_LIMIT, FRAME_SIZE_LIMIT } from "../protocol/limits.js";
import { isTooDeep, sniffId } from "../protocol/scan.js";
import type { AgentRequests } from "./agent-requests.js";
import { type Agents, wasNotSent } from "./agents.js";
import { cancelledResponse, type EditorRequest } from "./calls.js";
import { acpErrorOf, type Editor, failure } from "./editor.js";
import { cancelRequest, type ForwardDependencies, forwardNotification, forwardRequest } from "./forward.js";
import { advertise } from "./handshake.js";
import { type ListingDependencies, listSessions } from "./listing.js";
import { closesSession } from "./outcomes.js";
import { Pending } from "./pending.js";
import { type ReopenDependencies, reopen } from "./reopen.js";
import { SessionQueues } from "./session-queues.js";

type DispatcherDependencies = ForwardDependencies &
  ListingDependencies &
  ReopenDependencies & {
    editor: Pick<Editor, "send" | "fail">;
    agents: Pick<Agents, "shakeHands">;
    agentRequests: Pick<AgentRequests, "onResponse">;
  };

type Task = () => Promise<void> | void;

export class Dispatcher {
  readonly queues = new SessionQueues();
  /** By the editor's id, so that a cancel cannot overtake its request unawares. */
  readonly #pending = new Map<unknown, Pending>();
  #handshake: Promise<JsonObject> | undefined;
  #isGreeted = false;

  constructor(
    private readonly deps: DispatcherDependencies,
    private readonly signInArgs: string[],
  ) {}

  onLine(line: string): void {
    const { editor, agentRequests } = this.deps;
    if (isTooDeep(line)) {
      this.#refuse(line, FRAME_DEPTH_LIMIT);
      return;
    }
    const message = tryParse(line);
    const kind = isObject(message) ? kindOf(message) : "other";
    const { id, method, params } = asObject(message);
    if (message === undefined) editor.fail(null, failure(AcpErrorCode.parse, "the line is not valid JSON"));
    else if (kind === "response") agentRequests.onResponse(message as JsonObject);
    else if (kind === "request") this.#onRequest({ id: id as RequestId, method: method as string, params });
    else if (kind === "notification") this.#onNotification(method as string, params);
    else
      editor.fail(sniffId(line) ?? null, failure(AcpErrorCode.invalidRequest, "the line is not one JSON-RPC message"));
  }

  onOverflow(head: string): void {
    this.#refuse(head, FRAME_SIZE_LIMIT);
  }

  /** Refuses a line that exceeds a limit. If it is a response, the agent's request fails instead of staying open. */
  #refuse(text: string, limit: string): void {
    const { editor, agentRequests } = this.deps;
    const [id = null, error] = [sniffId(text), invalidParams(limit)];
    const firstKey = /"(method|result|error)"\s*:/.exec(text)?.[1] ?? "method";
    if (firstKey === "method") editor.fail(id, error);
    else agentRequests.onResponse({ id, error: acpErrorOf(error) });
  }

  #onRequest(request: EditorRequest, isRetry = false): void {
    const { id, method, params } = request;
    const sessionId = sessionIdOf(params) ?? "";
    // A load holds its session's queue until it is answered, and a close must not wait for that.
    const queue = closesSession(method) && this.#isLoading(sessionId) ? method : sessionId;
    if (method === Acp.initialize) this.#greet(params);
    if (closesSession(method)) this.#callOff((pending) => pending.queue === sessionId);
    const pending = new Pending(request, queue, () => {
      if (!isRetry) this.#onRequest(request, true);
      return !isRetry;
    });
    const { signal } = pending;
    this.#pending.set(id, pending);
    const serve = (): Promise<void> | void => {
      if (signal.aborted) return;
      pending.state = "underWay";
      const served = this.#serve(pending);
      return served && Promise.race([served, pending.calledOff]);
    };
    this.#run(queue, serve, (error) => (wasNotSent(error) && pending.retry()) || this.deps.editor.fail(id, error));
    this.queues.run(queue, () => void (this.#pending.get(id) === pending && this.#pending.delete(id)));
  }

  #isLoading(sessionId: string): boolean {
    return this.deps.calls.where((call) => call.sessionId === sessionId && reopensSession(call.method)).length > 0;
  }

  /** Answers the matching requests that wait for an agent, or behind one that does, so that a cancel gets through. */
  #callOff(matches: (pending: Pending) => boolean): void {
    const { editor, agents } = this.deps;
    const all = [...this.#pending.values()];
    const isHeldUp = ({ state, queue }: Pending): boolean =>
      state !== "underWay" &&
      (this.#isLoading(queue) || all.some((one) => one.queue === queue && one.state === "waiting"));
    for (const pending of all.filter((one) => matches(one) && isHeldUp(one) && !closesSession(one.request.method))) {
      const { id, method } = pending.request;
      this.#pending.delete(id);
      pending.callOff();
      editor.send(cancelledResponse(id, method, agents.abilities.protocolVersion));
    }
  }

  #onNotification(method: string, params: unknown): void {
    const { deps } = this;
    if (!this.#handshake) return;
    if (method === Acp.cancel) {
      this.#callOff(({ request, queue }) => queue === sessionIdOf(params) && request.method === Acp.prompt);
    }
    if (method !== Acp.cancelRequest) {
      this.#run(sessionIdOf(params) ?? "", () => forwardNotification(deps, method, params), ignore);
      return;
    }
    const { requestId } = asObject(params);
    this.#callOff(({ request }) => request.id === requestId);
    const named = this.#pending.get(requestId);
    // A load holds its queue until it is answered, so its cancel must not wait there.
    const isSent = deps.calls.where((call) => call.id === requestId).length > 0;
    const queue = named && !isSent ? named.queue : Acp.cancelRequest;
    this.#run(queue, () => cancelRequest(deps, params), ignore);
  }

  /** Queues `task`. An editor may send messages right behind `initialize`, so a task first waits for the handshake. */
  #run(queue: string, task: Task, onError: (error: unknown) => void): void {
    this.queues.run(queue, () => {
      const outcome = this.#isGreeted || !this.#handshake ? task() : this.#handshake.then(task);
      return outcome?.catch(onError);
    });
  }

  #greet(params: unknown): void {
    if (this.#handshake) return;
    this.#handshake = this.deps.agents.shakeHands(params).then((result) => advertise(result, this.signInArgs));
    this.#handshake.then(
      () => {
        this.#isGreeted = true;
      },
      () => {
        this.#handshake = undefined;
      },
    );
  }

  #serve(pending: Pending): Promise<void> | void {
    const { deps } = this;
    const { id, method, params } = pending.request;
    const respond = (result: unknown): void => deps.editor.send(acpResult(id, result));
    if (!this.#handshake)
      return Promise.reject(failure(AcpErrorCode.invalidRequest, `initialize must come before ${method}`));
    if (method === Acp.initialize) return this.#handshake.then(respond);
    if (method === Acp.list) return listSessions(deps, params).then(respond);
    return reopensSession(method) ? reopen(deps, pending) : forwardRequest(deps, pending);
  }
}
