// Agents' requests to the editor. A question goes to every editor that has its session open, and the first answer
// wins. Anything else acts on files or terminals, so only one editor gets it: the one that drives the session.
import { setTimeout as delay } from "node:timers/promises";
import { hasReason, ignore, isConnectionLost } from "../client/link/transport.js";
import { Acp, acpNotification, acpRequest, hasFailed, isQuestion, needsClient } from "../protocol/acp.js";
import { agentError, ErrorCode } from "../protocol/errors.js";
import type { JsonObject, ParamsOf, PendingRequest } from "../protocol/generated/types.js";
import { asArray, asObject } from "../protocol/json.js";
import type { Context } from "./context.js";
import { acpErrorOf } from "./editor.js";

/** How long an agent's owner leaves a request to another editor, which takes the agent over to serve it. */
const OTHER_EDITOR_GRACE_MS = 1000;

export interface Ask extends PendingRequest {
  agentId: string;
}

const isSame = (one: Ask, other: Ask): boolean =>
  one.agentId === other.agentId && one.id === other.id && one.sequence === other.sequence;

export class Asks {
  /** By the id that the editor knows. The runtime limits how many an agent has open. */
  readonly #open = new Map<unknown, Ask>();
  #nextId = 0;

  constructor(private readonly context: Context) {}

  /** `isLive`: it comes from an event, where the owner gets secrets that the journal does not hold. */
  consider(ask: Ask, isLive: boolean): void {
    const { agents, feeds } = this.context;
    const feed = ask.sessionId === undefined ? undefined : feeds.get(ask.sessionId);
    const isOwned = agents.owned.has(ask.agentId);
    if (ask.sessionId === undefined) {
      if (isOwned || (isQuestion(ask.method) && agents.isOurs(ask.agentId))) this.#put(ask);
    } else if (isQuestion(ask.method)) {
      if (feed) this.#put(ask);
    } else if (!feed?.isDriving) {
      if (isOwned) void this.#unlessAnotherServes(ask);
    } else if (isLive && isOwned && asArray(asObject(ask.params).env).length === 0) this.#put(ask);
    else void this.#putWhole(ask);
  }

  withdraw(matches: (ask: Ask) => boolean, params?: unknown): void {
    for (const [requestId, ask] of this.#open) {
      if (!matches(ask)) continue;
      this.#open.delete(requestId);
      this.context.editor.send(acpNotification(Acp.cancelRequest, { ...asObject(params), requestId }));
    }
  }

  /** An answer to a request that was withdrawn is dropped. */
  onResponse(response: JsonObject): void {
    const ask = this.#open.get(response.id);
    this.#open.delete(response.id);
    if (!ask) return;
    const { result } = response;
    this.#answer(ask, hasFailed(response) ? { error: acpErrorOf(agentError(response.error)) } : { result });
  }

  async #putWhole(ask: Ask, onlyIfFree = false): Promise<void> {
    const whole = await this.#stillOpen(ask, onlyIfFree);
    if (whole) this.#put(whole);
  }

  async #stillOpen(ask: Ask, onlyIfFree: boolean): Promise<Ask | undefined> {
    const { agentId } = ask;
    const attachment = await this.context.agents.claim(agentId, onlyIfFree);
    return attachment?.pendingAgentRequests.map((open) => ({ ...open, agentId })).find((open) => isSame(open, ask));
  }

  async #unlessAnotherServes(ask: Ask): Promise<void> {
    await delay(OTHER_EDITOR_GRACE_MS, undefined, { ref: false });
    const whole = await this.#stillOpen(ask, true);
    const feed = this.context.feeds.get(ask.sessionId as string);
    if (whole && feed) {
      feed.isDriving = true;
      this.#put(whole);
    } else if (whole && needsClient(ask.method)) {
      const message = `${ask.method} cannot be served: no editor has session ${ask.sessionId} open`;
      this.#answer(ask, { error: { code: ErrorCode.internal, message } });
    }
  }

  #put(ask: Ask): void {
    if ([...this.#open.values()].some((open) => isSame(open, ask))) return;
    const { editor, calls } = this.context;
    // An elicitation may belong to a request, which the editor knows by another id.
    const scope = ask.method === Acp.elicit ? calls.get(asObject(ask.params).requestId) : undefined;
    const params = scope ? { ...asObject(ask.params), requestId: scope.id } : ask.params;
    this.#open.set(this.#nextId, ask);
    editor.send(acpRequest(this.#nextId++, ask.method, params ?? undefined));
  }

  #answer({ agentId, id, method, sequence }: Ask, answer: Pick<ParamsOf<"acpRespond">, "result" | "error">): void {
    const { client, agents } = this.context;
    const shared = isQuestion(method);
    if (!shared) void agents.claim(agentId);
    const respond = (outcome: typeof answer): Promise<null> =>
      client.call("acpRespond", { agentId, id, sequence, shared, ...outcome });
    respond(answer).catch((error: unknown) => {
      // An answer that the runtime cannot take, one too large perhaps, must not leave the agent waiting.
      if (hasReason(error, "request_not_open") || isConnectionLost(error)) return;
      respond({ error: acpErrorOf(error) }).catch(ignore);
    });
  }
}
