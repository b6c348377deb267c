// Requests of this client's agents that no session's frames bring to a handler: those that name no session, those
// made while a session is being started, and those of an unknown method. Each goes to a handler, or is refused.
import { isQuestion, needsEditor } from "../../protocol/acp.js";
import { ErrorCode } from "../../protocol/errors.js";
import type { Attachment, PendingRequest } from "../../protocol/generated/types.js";
import { asObject, tryParse } from "../../protocol/json.js";
import type { Connection } from "../link/connection.js";
import { type Answer, ask, type Handlers, hasHandler, report } from "./handlers.js";

/** A session object, or a `startSession` on its way to one. */
export interface Taker {
  /** `undefined` while the session is being started. */
  readonly sessionId: string | undefined;
  readonly handlers: Handlers;
  readonly signal: AbortSignal;
  agentId(): string | null;
  lastAgentId?(): string | null;
  /** Its session is being woken, on an agent whose id it does not know yet. */
  isWaking?(): boolean;
  /** Takes the agent, unless someone else has it. A shared object has none, and takes no stray request. */
  attach?(): Promise<Attachment | null>;
}

interface Stray {
  taker: Taker;
  agentId: string;
  closer: AbortController;
}

const stemOf = (agentId: string): string => agentId.replace(/~\d+$/, "");

const keyOf = (agentId: string, { id, sequence }: PendingRequest): string => JSON.stringify([agentId, id, sequence]);

export class StrayRequests {
  /** The user's listeners to `acpAgentRequest`. With any, stray requests are theirs to answer. */
  readonly userListeners = new Set<unknown>();
  readonly #takers = new Set<Taker>();
  /** The runtime limits how many an agent has open. */
  readonly #open = new Map<string, Stray>();
  #closedCount = 0;

  constructor(private readonly connection: Connection) {}

  /** It takes requests until its signal aborts. */
  add(taker: Taker): void {
    const { connection } = this;
    const look = (): void => void this.#look(taker);
    const disposers = taker.attach && [
      connection.on("acpAgentRequest", (event) => {
        const mayBeIts = event.agentId === taker.agentId() || (taker.isWaking?.() && event.sessionId === undefined);
        if (mayBeIts && this.#isStray(taker, event)) look();
      }),
      connection.on("lagged", look),
      connection.on("link", ({ state }) => state === "connected" && look()),
    ];
    this.#takers.add(taker);
    taker.signal.addEventListener("abort", () => {
      this.#takers.delete(taker);
      for (const dispose of disposers ?? []) dispose();
      for (const stray of this.#open.values()) if (stray.taker === taker) stray.closer.abort(taker.signal.reason);
    });
    if (taker.sessionId !== undefined) look();
  }

  #isStray(taker: Taker, { sessionId, method }: PendingRequest): boolean {
    if (this.userListeners.size > 0) return false;
    if (sessionId === undefined || taker.sessionId === undefined) return true;
    // A question in a session shows as its attention, and files and terminals wait for a host that offered them.
    if (isQuestion(method) || (needsEditor(method) && !hasHandler(taker.handlers, method))) return false;
    return ![...this.#takers].some((one) => one.sessionId === sessionId && hasHandler(one.handlers, method));
  }

  async #attach(taker: Taker): Promise<Attachment | null | undefined> {
    const attachment = await taker.attach?.();
    if (attachment !== null || !taker.isWaking?.()) return attachment;
    const { call, info } = this.connection;
    const { owner } = taker.handlers;
    const ifOwner = owner ? `${info.connection}:${owner}` : info.connection;
    for (const { agentId, owner: holder } of await call("agents", {})) {
      if (holder !== ifOwner || !this.#mayBeWakeOf(taker, agentId)) continue;
      const found = await call("attachAgent", { agentId, owner, ifOwner });
      if (found?.pendingAgentRequests.length) return found;
    }
    return null;
  }

  /** A wake's agent has the id of the session's last one, with `~2` or the like if that is taken. */
  #mayBeWakeOf(taker: Taker, agentId: string): boolean {
    const takers = [...this.#takers];
    if (takers.some((one) => one.agentId() === agentId)) return false;
    const wasOnIt = (one: Taker): boolean => stemOf(one.lastAgentId?.() ?? "") === stemOf(agentId);
    return wasOnIt(taker) || !takers.some((one) => one.isWaking?.() && wasOnIt(one));
  }

  /** Brings the taker's stray requests up to date with those that its agent has open. */
  async #look(taker: Taker): Promise<void> {
    const closedBefore = this.#closedCount;
    // A failure means that the client or the session is gone, which the user hears of by another way.
    const attachment = await this.#attach(taker).catch(() => null);
    // Events overtake results, so this one may list a request that has closed since.
    if (this.#closedCount !== closedBefore) return this.#look(taker);
    const { agentId = "", pendingAgentRequests = [] } = attachment ?? {};
    const pending = new Map(pendingAgentRequests.map((request) => [keyOf(agentId, request), request]));
    for (const [key, stray] of this.#open) if (stray.taker === taker && !pending.has(key)) stray.closer.abort();
    for (const [key, request] of pending) {
      if (this.#open.has(key) || taker.signal.aborted || !this.#isStray(taker, request)) continue;
      const stray = { taker, agentId, closer: new AbortController() };
      this.#hold(key, stray, request);
      this.#serve(stray, request).catch((error) => stray.closer.signal.aborted || report(taker.handlers, error));
    }
  }

  /** Keeps the request until it closes. Outside a session no note tells of that, but a response goes out. */
  #hold(key: string, stray: Stray, { id }: PendingRequest): void {
    const { connection } = this;
    const { agentId, closer } = stray;
    const disposers = [
      () => this.#open.delete(key),
      connection.on("exit", (event) => event.agentId === agentId && closer.abort("abandoned")),
      connection.on("outbound", (event) => {
        const message = asObject(event.agentId === agentId ? tryParse(event.line) : undefined);
        if (message.id === id && message.method === undefined) {
          closer.abort(asObject(message.error).code === ErrorCode.requestCancelled ? "withdrawn" : "answered");
        }
      }),
    ];
    this.#open.set(key, stray);
    closer.signal.addEventListener("abort", () => {
      this.#closedCount++;
      for (const dispose of disposers) dispose();
    });
  }

  async #serve({ taker, agentId, closer: { signal } }: Stray, request: PendingRequest): Promise<void> {
    const { handlers } = taker;
    const { id, method, sequence, sessionId = taker.sessionId ?? "" } = request;
    const answer: Answer | undefined = hasHandler(handlers, method)
      ? await ask(handlers, { ...request, sessionId, sequence: sequence ?? -1, signal })
      : { error: { code: ErrorCode.unknownMethod, message: `the host has no handler for ${method}` } };
    if (!answer || signal.aborted) return;
    const persist = this.connection.persistently(signal);
    await persist("acpRespond", { agentId, id, sequence, owner: handlers.owner, ...answer });
  }
}
