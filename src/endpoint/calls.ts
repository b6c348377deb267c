// The editor's requests on their way to an agent. Each travels under an id of ours, since an earlier editor's
// request may still be open on that agent under the same one.
import { randomUUID } from "node:crypto";
import type { Client } from "../client/index.js";
import { ignore } from "../client/link/transport.js";
import { Acp, acpFailure, acpResult, hasFailed, makesSession, sessionIdOf } from "../protocol/acp.js";
import type { JsonObject, Prompt, RequestId } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import { acpErrorOf } from "./editor.js";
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
  deliveryId?: string | undefined;
  /** Takes the response, already under the editor's id. */
  onResponse(response: JsonObject): void;
}

interface CallsDependencies {
  client: Pick<Client, "call" | "changes">;
  agents: Pick<Agents, "claim">;
  feeds: Pick<Feeds, "get">;
}

export const isFromEditor = (wireId: unknown): boolean => EDITOR_ID.test(String(wireId));

export class Calls {
  readonly #byWireId = new Map<unknown, Call>();
  readonly #prefix = `editor:${randomUUID().slice(0, 8)}:`;
  #count = 0;

  constructor(private readonly deps: CallsDependencies) {}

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
    this.#byWireId.set(id, { ...request, agentId, sessionId: sessionIdOf(params), onResponse });
    void agents.claim(agentId);
    client.call("acpRequest", { agentId, id, method, params }).then(
      (result) => this.#settleLate(id, acpResult(id, result)),
      (error: unknown) => this.#settleLate(id, acpFailure(id, acpErrorOf(error))),
    );
  }

  /** Queues a prompt behind the running turn, since version 1 cannot tell an editor of a turn that others began. */
  enqueue(agentId: string, request: EditorRequest, onResponse: Call["onResponse"]): void {
    const { sessionId, prompt, _meta: meta } = request.params as { sessionId: string; prompt: Prompt; _meta?: never };
    const deliveryId = this.#prefix + this.#count++;
    const id = `delivery:${deliveryId}`;
    const settled = new AbortController();
    const respond = (response: JsonObject): void => {
      settled.abort();
      onResponse(response);
    };
    this.#byWireId.set(id, { ...request, agentId, sessionId, deliveryId, onResponse: respond });
    // A daemon of an earlier release has no change log. The editor can still cancel.
    this.#watchForWithdrawal(deliveryId, settled.signal).catch(ignore);
    void this.deps.agents.claim(agentId);
    this.deps.client
      .call("deliver", { sessionId, prompt, meta, deliveryId, shared: true })
      .catch((error: unknown) => this.settle(acpFailure(id, acpErrorOf(error))));
  }

  /**
   * Withdraws the matching prompts that are still queued. A prompt that has just begun is left to the caller's cancel.
   */
  async withdraw(matches: (call: Call) => boolean): Promise<void> {
    const { client, feeds } = this.deps;
    for (const [id, call] of this.where(matches)) {
      const { sessionId = "", deliveryId } = call;
      if (deliveryId === undefined) continue;
      const wasQueued = await client.call("withdraw", { sessionId, deliveryId, shared: true });
      if (!wasQueued) await feeds.get(sessionId)?.catchUp();
      if (call.deliveryId !== undefined) this.settle(acpResult(id, { stopReason: "cancelled" }));
    }
  }

  settle(response: JsonObject): void {
    const call = this.#byWireId.get(response.id);
    this.#byWireId.delete(response.id);
    call?.onResponse(hasFailed(response) ? acpFailure(call.id, response.error) : acpResult(call.id, response.result));
  }

  /**
   * Fails the matching calls. A queued prompt is also withdrawn, since it must not run after the editor saw it fail.
   */
  fail(matches: (call: Call) => boolean, error: unknown): void {
    for (const [id, { sessionId = "", deliveryId }] of this.where(matches)) {
      if (deliveryId) this.deps.client.call("withdraw", { sessionId, deliveryId, shared: true }).catch(ignore);
      this.settle(acpFailure(id, acpErrorOf(error)));
    }
  }

  /** Whether a frame of a session that has no feed yet leads up to a response that the editor is waiting for. */
  expects(agentId: string, sessionId: string, sequence: number): boolean {
    const leadsTo = ({ method, sessionId: named }: Call): boolean =>
      makesSession(method) ? sequence === 0 : named === sessionId && method === Acp.prompt;
    return this.where((call) => call.agentId === agentId && leadsTo(call)).length > 0;
  }

  /** Another host may withdraw a queued prompt, or hand its session off, and no frame tells of that. */
  async #watchForWithdrawal(deliveryId: string, signal: AbortSignal): Promise<void> {
    const { client } = this.deps;
    // Calls start in order, so this cursor is from before the delivery that follows.
    const { changeCursor: after } = await client.call("listSessions", { limit: 1 });
    for await (const change of client.changes({ after, kinds: ["delivery"], signal })) {
      if (change.deliveryId !== deliveryId || change.turnState === "queued") continue;
      if (change.turnState === "ended") this.settle(acpResult(`delivery:${deliveryId}`, { stopReason: "cancelled" }));
      return;
    }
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
