// Agents' requests to the editor. A question goes to every editor that has its session open, and the first answer
// wins. Anything else acts on files or terminals, so only one editor gets it: the one that drives the session.
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../client/index.js";
import { hasReason, ignore, isConnectionLost } from "../client/link/transport.js";
import { Acp, acpNotification, acpRequest, hasFailed, isQuestion, sessionIdOf } from "../protocol/acp.js";
import { agentError, ErrorCode } from "../protocol/errors.js";
import type { JsonObject, ParamsOf, PendingRequest } from "../protocol/generated/types.js";
import { asArray, asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import type { Calls } from "./calls.js";
import { acpErrorOf, type Editor } from "./editor.js";
import type { Feeds } from "./feeds.js";

/** How long an agent's owner leaves a request to another editor, which takes the agent over to serve it. */
const OTHER_EDITOR_GRACE_MS = 1000;

export interface AgentRequest extends PendingRequest {
  agentId: string;
}

interface AgentRequestsDependencies {
  client: Pick<Client, "call">;
  editor: Pick<Editor, "send">;
  agents: Pick<Agents, "owned" | "isOurs" | "claim" | "write">;
  calls: Pick<Calls, "get" | "where">;
  feeds: Pick<Feeds, "get">;
}

/** In a session the sequence tells, since a request that is read from the journal may be given the wrong agent. */
const isSame = (one: AgentRequest, other: AgentRequest): boolean =>
  one.sessionId === other.sessionId &&
  (one.sessionId === undefined
    ? one.agentId === other.agentId && one.id === other.id
    : one.sequence === other.sequence);

export class AgentRequests {
  /** By the id that the editor knows. The runtime limits how many an agent has open. */
  readonly #open = new Map<unknown, AgentRequest>();
  #nextId = 0;

  constructor(private readonly deps: AgentRequestsDependencies) {}

  /**
   * Passes the request to the editor, if this editor is the one to serve it. `isLive` says that the request came in an
   * event, which for the agent's owner includes secrets that the journal redacts.
   */
  consider(request: AgentRequest, isLive: boolean): void {
    const { agents, feeds } = this.deps;
    const feed = request.sessionId === undefined ? undefined : feeds.get(request.sessionId);
    const isOwned = agents.owned.has(request.agentId);
    if (request.sessionId === undefined) {
      if (isOwned || (isQuestion(request.method) && agents.isOurs(request.agentId))) this.#put(request);
    } else if (isQuestion(request.method)) {
      if (feed) this.#put(request);
    } else if (!feed?.isDriving) {
      if (isOwned) void this.#unlessAnotherServes(request);
    } else if (isLive && isOwned && asArray(asObject(request.params).env).length === 0) this.#put(request);
    else void this.#putWhole(request);
  }

  withdraw(matches: (request: AgentRequest) => boolean, params?: unknown): void {
    for (const [requestId, request] of this.#open) {
      if (!matches(request)) continue;
      this.#open.delete(requestId);
      this.deps.editor.send(acpNotification(Acp.cancelRequest, { ...asObject(params), requestId }));
    }
  }

  /** Puts the open questions of a session and its subagents to the editor anew. */
  askAgain(sessionId: string): void {
    const isIts = ({ method, sessionId: askedIn = "" }: AgentRequest): boolean =>
      isQuestion(method) && (this.deps.feeds.get(askedIn)?.rootId ?? askedIn) === sessionId;
    const questions = [...this.#open.values()].filter(isIts);
    this.withdraw(isIts);
    for (const question of questions) this.#put(question);
  }

  /** An answer to a request that was withdrawn is dropped. */
  onResponse(response: JsonObject): void {
    const request = this.#open.get(response.id);
    this.#open.delete(response.id);
    if (!request) return;
    const { result } = response;
    this.#answer(request, hasFailed(response) ? { error: acpErrorOf(agentError(response.error)) } : { result });
  }

  async #putWhole(request: AgentRequest, onlyIfFree = false): Promise<void> {
    const whole = await this.#stillOpen(request, onlyIfFree);
    if (whole) this.#put(whole);
  }

  async #stillOpen(request: AgentRequest, onlyIfFree: boolean): Promise<AgentRequest | undefined> {
    const { agentId } = request;
    const attachment = await this.deps.agents.claim(agentId, onlyIfFree);
    return attachment?.pendingAgentRequests.map((open) => ({ ...open, agentId })).find((open) => isSame(open, request));
  }

  async #unlessAnotherServes(request: AgentRequest): Promise<void> {
    await delay(OTHER_EDITOR_GRACE_MS, undefined, { ref: false });
    const whole = await this.#stillOpen(request, true);
    const feed = this.deps.feeds.get(request.sessionId as string);
    if (whole && feed) {
      feed.isDriving = true;
      this.#put(whole);
    } else if (whole) {
      const message = `${request.method} cannot be served: no editor has session ${request.sessionId} open`;
      this.#answer(request, { error: { code: ErrorCode.internal, message } });
    }
  }

  #put(request: AgentRequest): void {
    if ([...this.#open.values()].some((open) => isSame(open, request))) return;
    const { editor, calls } = this.deps;
    // An elicitation may belong to a request, which the editor knows by another id.
    const scope = request.method === Acp.elicit ? calls.get(asObject(request.params).requestId) : undefined;
    let params = scope ? { ...asObject(request.params), requestId: scope.id } : request.params;
    // The editor cannot show a question of a subagent that was never announced, except in its parent's session.
    const { sessionId } = request;
    if (sessionId !== undefined && sessionIdOf(params) !== sessionId) params = { ...asObject(params), sessionId };
    if (sessionId === undefined && isQuestion(request.method)) {
      for (const [, call] of calls.where(({ agentId }) => agentId === request.agentId)) call.needsPerson = true;
    }
    this.#open.set(this.#nextId, request);
    editor.send(acpRequest(this.#nextId++, request.method, params ?? undefined));
  }

  #answer(
    { agentId, id, method, sequence }: AgentRequest,
    answer: Pick<ParamsOf<"acpRespond">, "result" | "error">,
  ): void {
    const { client, agents } = this.deps;
    const shared = isQuestion(method);
    const respond = (outcome: typeof answer): Promise<null> => {
      const call = (): Promise<null> => client.call("acpRespond", { agentId, id, sequence, shared, ...outcome });
      return shared ? call() : agents.write(agentId, call);
    };
    respond(answer).catch((error: unknown) => {
      // An answer that the runtime cannot take, one too large perhaps, must not leave the agent waiting.
      if (hasReason(error, "request_not_open") || isConnectionLost(error)) return;
      respond({ error: acpErrorOf(error) }).catch(ignore);
    });
  }
}
