import { invalidParams, type RuntimeError, refusal } from "../../protocol/errors.js";
import type { Writer } from "../commit/staging.js";

const MAX_UNANSWERED_REQUESTS = 10_000;

/** `log` is where the response was recorded, if one has just come. */
export type Answer = ({ result: unknown } | { error: RuntimeError }) & { log?: Writer };

export interface SentRequest {
  method: string;
  /** Whole, secrets included. Not kept for prompts, which can be large. */
  params: unknown;
  sessionId: string | undefined;
  sequence: number;
  /** Who wanted it sent, and so causes what follows from its answer. */
  actor: string;
  /** A host sent it with `send`, and reads the answer from `inbound`. */
  isRaw: boolean;
  /** It bound its session to the agent, so its failure unbinds the session again. */
  isBinding?: boolean;
  /** A close that the runtime follows with a reopening. */
  keepsBinding?: boolean | undefined;
  /** Called in frame order, before the commit. */
  onAnswer?: ((answer: Answer) => void) | undefined;
}

/** The requests that one agent has yet to answer. */
export class SentRequests {
  readonly #byId = new Map<unknown, SentRequest>();
  readonly #ids = new Set<unknown>();

  constructor(private readonly agentId: string) {}

  get ids(): ReadonlySet<unknown> {
    return this.#ids;
  }

  /** Throws unless a request with that id may be sent. */
  checkRoomFor(id: unknown): void {
    if (this.#ids.has(id)) throw invalidParams(`the request id ${JSON.stringify(id)} is still unanswered`);
    if (this.#ids.size < MAX_UNANSWERED_REQUESTS) return;
    const message = `agent ${this.agentId} has ${MAX_UNANSWERED_REQUESTS} unanswered requests; stop it`;
    throw refusal("too_many_requests", message);
  }

  add(id: unknown, request: SentRequest): void {
    this.#byId.set(id, request);
    this.#ids.add(id);
  }

  get(id: unknown): SentRequest | undefined {
    return this.#byId.get(id);
  }

  take(id: unknown): SentRequest | undefined {
    const request = this.#byId.get(id);
    this.#byId.delete(id);
    this.#ids.delete(id);
    return request;
  }

  all(): SentRequest[] {
    return [...this.#byId.values()];
  }
}
