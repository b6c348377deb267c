// The editor's requests on their way to an agent. Each travels under an id of ours, since an earlier editor's
// request may still be open on that agent under the same one.
import { randomUUID } from "node:crypto";
import type { Client } from "../client/index.js";
import type { Call as RuntimeCall } from "../client/link/link.js";
import { ignore } from "../client/link/transport.js";
import { type Waiter, WaitingPrompts } from "../client/queue/waiting-prompts.js";
import { Acp, acpFailure, acpResult, hasFailed, makesSession, sessionIdOf } from "../protocol/acp.js";
import { isAuthRequired } from "../protocol/agent-failures.js";
import { ErrorCode, handedOff, refusal } from "../protocol/errors.js";
import type { JsonObject, Prompt, RequestId } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import { acpErrorOf, failure } from "./editor.js";
import type { Feeds } from "./feeds.js";

const EDITOR_ID = /^(?:delivery:)?editor:/;

export interface EditorRequest {
  id: RequestId;
  method: string;
  params: unknown;
}

export interface Call extends EditorRequest {
  agentId: string;
  sessionId: string | undefined;
  /** Set while the prompt waits in the runtime's queue. */
  waiter?: Waiter | undefined;
  /** The editor has cancelled it, so it is not sent again. */
  isCancelled?: boolean;
  /** Of a prompt that was sent past the queue: it reached the agent in a turn that someone else had begun. */
  isBehindOthers?: boolean;
  /** The agent put a question to a person while this was open. */
  needsPerson?: boolean;
  /** Takes the response, already under the editor's id. */
  onResponse(response: JsonObject, call: Call): void;
}

interface CallsDependencies {
  client: Pick<Client, "call" | "on" | "changes">;
  agents: Pick<Agents, "abilities" | "signIns" | "claim" | "write">;
  feeds: Pick<Feeds, "get">;
}

/** The response to a request that was cancelled before an agent had it. */
export const cancelledResponse = (id: unknown, method: string, protocolVersion: number): JsonObject =>
  method === Acp.prompt && protocolVersion < 2
    ? acpResult(id, { stopReason: "cancelled" })
    : acpFailure(id, acpErrorOf(failure(ErrorCode.requestCancelled, "the request was cancelled")));

export const isFromEditor = (wireId: unknown): boolean => EDITOR_ID.test(String(wireId));

export class Calls {
  /** Work that has to end before the editor gets a response that an agent has given. */
  readonly finishing = new Set<Promise<void>>();
  readonly #byWireId = new Map<unknown, Call>();
  readonly #prefix = `editor:${randomUUID().slice(0, 8)}:`;
  readonly #waiting: WaitingPrompts;
  #count = 0;

  constructor(private readonly deps: CallsDependencies) {
    const { client } = deps;
    this.#waiting = new WaitingPrompts({
      call: client.call.bind(client) as RuntimeCall,
      on: (type, listener) => client.on(type, listener),
      changes: (options) => client.changes(options),
    });
  }

  isOurs(wireId: unknown): boolean {
    return isFromEditor(wireId) && String(wireId).includes(this.#prefix);
  }

  get(wireId: unknown): Call | undefined {
    return this.#byWireId.get(wireId);
  }

  where(matches: (call: Call) => boolean): [wireId: unknown, call: Call][] {
    return [...this.#byWireId].filter(([, call]) => matches(call));
  }

  /** The response is taken from the stream of frames, which keeps its place among the updates. */
  send(agentId: string, request: EditorRequest, onResponse: Call["onResponse"]): void {
    const { client, agents } = this.deps;
    const { method, params } = request;
    const id = this.#prefix + this.#count++;
    const call: Call = { id: request.id, method, params, agentId, sessionId: sessionIdOf(params), onResponse };
    this.#byWireId.set(id, call);
    const write = async (): Promise<JsonObject> =>
      call.isCancelled
        ? this.#cancelled(id, call)
        : acpResult(id, await client.call("acpRequest", { agentId, id, method, params }));
    agents.write(agentId, write).then(
      (response) => this.#settleLate(id, response),
      (error: unknown) => this.#settleLate(id, acpFailure(id, acpErrorOf(error))),
    );
  }

  /**
   * Sends a prompt through the runtime's queue, where it waits for any turn that others began, even in the
   * same moment. If the queue is paused, `onPaused` says whether the prompt goes around it.
   */
  enqueue(agentId: string, request: EditorRequest, onResponse: Call["onResponse"], onPaused: () => boolean): void {
    const { client, agents, feeds } = this.deps;
    const { sessionId, prompt, _meta: meta } = request.params as { sessionId: string; prompt: Prompt; _meta?: never };
    const deliveryId = this.#prefix + this.#count++;
    const id = `delivery:${deliveryId}`;
    const call: Call = { ...request, agentId, sessionId, onResponse };
    const onFailed = (error: unknown): void => this.settle(acpFailure(id, acpErrorOf(error)));
    const goAround = async (): Promise<void> => {
      if (!(await this.#waiting.withdraw(waiter)) || !this.#waiting.delete(waiter)) return;
      if (call.isCancelled) return waiter.onWithdrawn();
      this.#byWireId.delete(id);
      this.send(agentId, request, onResponse);
    };
    const waiter: Waiter = {
      sessionId,
      deliveryId,
      catchUp: async () => feeds.get(sessionId)?.catchUp(),
      onWithdrawn: () => this.settle(this.#cancelled(id, call)),
      onFailed,
      onMoved: (continuedBy) =>
        onFailed(
          refusal("cannot_resume", `${handedOff(sessionId, continuedBy).message}, which has this prompt`, {
            continuedBy,
          }),
        ),
      onPaused: () => onPaused() && goAround().catch(onFailed),
    };
    this.#byWireId.set(id, Object.assign(call, { waiter }));
    void agents.claim(agentId);
    this.#waiting.add(
      waiter,
      client.call("deliver", { sessionId, prompt, meta: meta ?? undefined, deliveryId, shared: true }),
    );
  }

  /** The prompt has gone to an agent. */
  onBegun(wireId: unknown, agentId: string | null, isBehindOthers: boolean): void {
    const call = this.#byWireId.get(wireId);
    if (call && !call.waiter) call.isBehindOthers = isBehindOthers;
    if (!call?.waiter) return;
    this.#waiting.delete(call.waiter);
    Object.assign(call, { waiter: undefined, agentId: agentId ?? call.agentId });
  }

  /** Fails a delivered prompt whose turn has ended with no response, since its agent is gone. */
  async onTurnEnded(sessionId: string, deliveryId: unknown): Promise<void> {
    const id = `delivery:${deliveryId}`;
    if (!this.#byWireId.has(id)) return;
    const detail = await this.deps.client.call("getSession", { sessionId }).catch(ignore);
    const error = refusal("agent_exited", detail?.interruption ?? "the agent exited or was stopped in the turn");
    this.settle(acpFailure(id, acpErrorOf(error)));
  }

  /** Withdraws the matching calls that are still queued. One that an agent has is left to the caller's cancel. */
  async withdraw(matches: (call: Call) => boolean): Promise<void> {
    const withdraw = async ([, call]: [unknown, Call]): Promise<void> => {
      const { waiter } = call;
      call.isCancelled = true;
      if (waiter && (await this.#waiting.withdraw(waiter).catch(ignore))) waiter.onWithdrawn();
    };
    await Promise.all(this.where(matches).map(withdraw));
  }

  /** Answers the prompts of a session that was closed. Its agent may be stopped before it does so itself. */
  endPrompts(sessionId: string): void {
    const isItsPrompt = (call: Call): boolean => call.sessionId === sessionId && call.method === Acp.prompt;
    for (const [id, call] of this.where((one) => isItsPrompt(one) && this.deps.agents.abilities.protocolVersion < 2)) {
      this.settle(this.#cancelled(id, call));
    }
  }

  settle(response: JsonObject): void {
    const call = this.#byWireId.get(response.id);
    if (!call) return;
    this.#byWireId.delete(response.id);
    if (call.waiter) this.#waiting.delete(call.waiter);
    if (isAuthRequired(response.error)) this.deps.agents.signIns.askedBy = call.agentId;
    call.onResponse(
      hasFailed(response) ? acpFailure(call.id, response.error) : acpResult(call.id, response.result),
      call,
    );
  }

  /** Fails every call. A queued prompt is also withdrawn, since it must not run after the editor saw it fail. */
  failAll(error: unknown): Promise<unknown> {
    const withdrawals = this.#waiting.all.map((waiter) => this.#waiting.withdraw(waiter));
    for (const id of [...this.#byWireId.keys()]) this.settle(acpFailure(id, acpErrorOf(error)));
    return Promise.allSettled(withdrawals);
  }

  noteFinishing(work: Promise<void>): void {
    this.finishing.add(work);
    void work.then(() => this.finishing.delete(work));
  }

  /** For an editor that has left. Its queued prompts stay, as its running turns do. */
  stopWatching(): void {
    for (const waiter of this.#waiting.all) this.#waiting.delete(waiter);
  }

  /** Whether a frame of a session that has no feed yet leads up to a response that the editor is waiting for. */
  expects(agentId: string, sessionId: string, sequence: number): boolean {
    const leadsTo = ({ method, sessionId: named }: Call): boolean =>
      makesSession(method) ? sequence === 0 : named === sessionId && method === Acp.prompt;
    return this.where((call) => call.agentId === agentId && leadsTo(call)).length > 0;
  }

  #cancelled(wireId: unknown, { method }: Call): JsonObject {
    return cancelledResponse(wireId, method, this.deps.agents.abilities.protocolVersion);
  }

  /**
   * Settles a call whose response has not come as a frame: the runtime refused the call, the agent died, or the feed is
   * behind. The feed catches up first, so that the response follows the updates before it.
   */
  async #settleLate(id: string, response: JsonObject): Promise<void> {
    const call = this.#byWireId.get(id);
    if (!call) return;
    const made = makesSession(call.method) ? sessionIdOf(asObject(response.result)) : undefined;
    await this.deps.feeds.get(made ?? call.sessionId ?? "")?.catchUp();
    this.settle(response);
  }
}
