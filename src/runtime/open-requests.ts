import type { PendingRequest, RequestId } from "../protocol/generated/types.js";
import { MAX_FRAME_BYTES } from "../protocol/limits.js";

const MAX_OPEN_REQUESTS = 1000;
const MAX_OPEN_BYTES = 2 * MAX_FRAME_BYTES;

interface OpenRequest {
  request: PendingRequest;
  bytes: number;
  isCommitted: boolean;
}

/** An agent's requests that wait for an answer, with their params whole. */
export class OpenRequests {
  readonly #byId = new Map<unknown, OpenRequest>();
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

  close(id: RequestId): void {
    this.#bytes -= this.#byId.get(id)?.bytes ?? 0;
    this.#byId.delete(id);
  }

  all(): PendingRequest[] {
    return Array.from(this.#byId.values(), ({ request }) => request);
  }

  committed(): PendingRequest[] {
    return [...this.#byId.values()].flatMap(({ request, isCommitted }) => (isCommitted ? [request] : []));
  }
}
