import type { PendingRequest, RequestId } from "../../protocol/generated/types.js";
import { MAX_FRAME_BYTES } from "../../protocol/limits.js";

const MAX_OPEN_REQUESTS = 1000;
const MAX_OPEN_BYTES = 2 * MAX_FRAME_BYTES;
const REMEMBERED_SESSION_IDS = 256;

interface OpenRequest {
  request: PendingRequest;
  bytes: number;
  isCommitted: boolean;
}

/** An agent's requests that wait for an answer, with their params whole. */
export class OpenRequests {
  readonly #byId = new Map<unknown, OpenRequest>();
  readonly #sessionIds = new Map<unknown, string | undefined>();
  #bytes = 0;

  get size(): number {
    return this.#byId.size;
  }

  hasRoomFor(bytes: number): boolean {
    return this.#byId.size < MAX_OPEN_REQUESTS && this.#bytes + bytes <= MAX_OPEN_BYTES;
  }

  /** Returns what to call once the request is on disk. */
  open(request: PendingRequest, bytes: number): () => void {
    const open = { request, bytes, isCommitted: false };
    this.#byId.set(request.id, open);
    this.#bytes += bytes;
    return () => {
      open.isCommitted = true;
    };
  }

  get(id: unknown): PendingRequest | undefined {
    return this.#byId.get(id)?.request;
  }

  /** Also of one that has just closed, since a withdrawal can cross the answer on the wire. */
  sessionIdOf(id: unknown): string | undefined {
    const request = this.get(id);
    return request ? request.sessionId : this.#sessionIds.get(id);
  }

  close(id: RequestId): void {
    const open = this.#byId.get(id);
    if (!open) return;
    this.#bytes -= open.bytes;
    this.#byId.delete(id);
    const closed = this.#sessionIds.set(id, open.request.sessionId);
    if (closed.size > REMEMBERED_SESSION_IDS) closed.delete(closed.keys().next().value);
  }

  all(): PendingRequest[] {
    return Array.from(this.#byId.values(), ({ request }) => request);
  }

  committed(): PendingRequest[] {
    return [...this.#byId.values()].flatMap(({ request, isCommitted }) => (isCommitted ? [request] : []));
  }
}
