// One host: its requests in, its responses and events out.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { refusal } from "../protocol/errors.js";
import type { EventType, JsonObject, RequestId } from "../protocol/generated/types.js";
import { type HostRequest, unreadableRequest } from "../protocol/host-frames.js";
import { MIB } from "../protocol/limits.js";
import { belongsTo } from "../runtime/agents/owners.js";
import type { ObservedAgent } from "../runtime/observer.js";
import type { Runtime } from "../runtime/runtime.js";
import { type Principal, seesDiagnostics } from "./access.js";
import { Following } from "./following.js";
import type { Outcome } from "./framing.js";
import { Inbox } from "./inbox.js";
import { Outbox, STALLED_AFTER_MS } from "./outbox.js";
import { Throttle } from "./throttle.js";
import type { Transport } from "./transport.js";

const MAX_UNANSWERED = { requests: 10_000, bytes: 512 * MIB };
const FAREWELL = { pollMs: 5, answersMs: 1000, totalMs: 10_000 };

const DEFAULT_EVENTS: EventType[] = [
  "inbound",
  "outbound",
  "wire",
  "acpNotification",
  "acpAgentRequest",
  "stderr",
  "exit",
  "runStates",
];

export interface ConnectionHost {
  runtime: Pick<Runtime, "explain">;
  dispatch(connection: Connection, method: string, params: JsonObject): unknown;
  /** The host is gone, or will ask no more. */
  onEnded(connection: Connection): void;
}

export class Connection {
  readonly id: string;
  readonly outbox: Outbox;
  readonly throttle: Throttle;
  readonly following: Following;
  isOpen = true;
  sessionFilter: ReadonlySet<string> | undefined;
  readonly #inbox: Inbox;
  readonly #unanswered = { requests: 0, bytes: 0 };
  #events: ReadonlySet<EventType> = new Set();

  constructor(
    readonly transport: Transport,
    readonly principal: Principal,
    private readonly host: ConnectionHost,
  ) {
    this.id = transport.kind === "stdio" ? "stdio" : `${transport.kind === "ws" ? "web" : "local"}-${randomUUID()}`;
    this.outbox = new Outbox(transport, () => {
      this.throttle.onProgress();
      this.following.catchUpSoon();
      this.#inbox.work();
    });
    this.throttle = new Throttle(this.outbox);
    this.following = new Following(this, (sessionId, error) => {
      const { message } = host.runtime.explain(error);
      this.send(JSON.stringify({ type: "journalError", sessionId, message }), "kept");
    });
    this.#inbox = new Inbox(transport, this.outbox);
    this.subscribe(DEFAULT_EVENTS);
    transport.start({
      onFrame: (text) => this.#inbox.push(() => this.#start(transport.framing.request(text), text.length)),
      onUnreadable: (head, problem) => this.#inbox.push(() => this.#start(unreadableRequest(head, problem), 0)),
      onInputEnd: () => this.#inbox.push(() => this.#end()),
      onClosed: () => this.#onClosed(),
    });
  }

  subscribe(events: EventType[], sessions?: string[]): void {
    const isDiagnostic = (type: EventType): boolean => type === "wire" || type === "stderr";
    this.#events = new Set(events.filter((type) => !isDiagnostic(type) || seesDiagnostics(this.principal)));
    this.sessionFilter = sessions && new Set(sessions);
  }

  wants(type: EventType): boolean {
    return this.#events.has(type);
  }

  /** What belongs to no session passes every filter. */
  wantsSession(sessionId: string | undefined): boolean {
    return sessionId === undefined || (this.sessionFilter?.has(sessionId) ?? true);
  }

  owns(agent: ObservedAgent): boolean {
    return belongsTo(agent.owner, this.id);
  }

  send(event: string, kind: "event" | "kept", slot?: string): void {
    this.outbox.push(this.transport.framing.event(event), kind, slot);
  }

  sendJournalError(message: string): void {
    this.send(JSON.stringify({ type: "journalError", message }), "kept", "journalError");
  }

  /** Hands over what waits, for as long as the host reads it, and closes. */
  async close(): Promise<void> {
    const { outbox } = this;
    const startedAt = performance.now();
    const isOwed = (waitedMs: number): boolean =>
      outbox.isEmpty
        ? this.#unanswered.requests > 0 && waitedMs < FAREWELL.answersMs
        : outbox.stalledMs < STALLED_AFTER_MS && waitedMs < FAREWELL.totalMs;
    while (isOwed(performance.now() - startedAt)) await sleep(FAREWELL.pollMs);
    this.transport.close("done");
    this.#onClosed();
  }

  #end(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.host.onEnded(this);
  }

  #onClosed(): void {
    this.outbox.close();
    this.#inbox.clear();
    this.following.clear();
    this.throttle.releaseAll();
    this.#end();
  }

  #start(request: HostRequest | undefined, bytes: number): void {
    if (!request) return;
    if ("error" in request) {
      this.#respond(request.id, { error: request.error });
      return;
    }
    const { id, method, params } = request;
    const succeed = (result: unknown): void => this.#respond(id, { result: result ?? null });
    const fail = (error: unknown): void => this.#respond(id, { error: this.host.runtime.explain(error) });
    try {
      this.#checkRoom();
      const result = this.host.dispatch(this, method, params);
      if (!(result instanceof Promise)) succeed(result);
      else {
        this.#count(1, bytes);
        void result.then(succeed, fail).finally(() => this.#count(-1, -bytes));
      }
    } catch (error) {
      fail(error);
    }
  }

  #checkRoom(): void {
    const { requests, bytes } = this.#unanswered;
    if (requests < MAX_UNANSWERED.requests && bytes < MAX_UNANSWERED.bytes) return;
    throw refusal("too_many_requests", `this connection has ${requests} unanswered requests; wait for some to finish`);
  }

  #count(requests: number, bytes: number): void {
    this.#unanswered.requests += requests;
    this.#unanswered.bytes += bytes;
  }

  #respond(id: RequestId | undefined, outcome: Outcome): void {
    const { framing } = this.transport;
    let text: string;
    try {
      text = framing.response(id, outcome);
    } catch (error) {
      // A result can be too large for one string.
      text = framing.response(id, { error: this.host.runtime.explain(error) });
    }
    this.outbox.push(text, "response");
  }
}
