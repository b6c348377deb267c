import { once } from "node:events";
import { ignore } from "../client/link/transport.js";
import type { EditorRequest } from "./calls.js";

/** An editor's request that the endpoint has yet to pass on or answer. */
export class Pending {
  /** While it is `waiting`, nothing has been done for it that a cancel would have to undo. */
  state: "queued" | "waiting" | "underWay" = "queued";
  readonly #closer = new AbortController();
  /** Aborted once it has been called off, and answered so. */
  readonly signal = this.#closer.signal;
  readonly calledOff = once(this.signal, "abort").then(ignore);

  /** `retry` serves it once more, unless it has been served twice, and says whether it does. */
  constructor(
    readonly request: EditorRequest,
    readonly queue: string,
    readonly retry: () => boolean,
  ) {}

  /** Waits for something that may never come, such as an agent's wake. Throws as soon as it is called off. */
  async waitFor<Result>(work: Promise<Result>): Promise<Result> {
    this.state = "waiting";
    const result = await Promise.race([work, this.calledOff]);
    this.signal.throwIfAborted();
    this.state = "underWay";
    return result as Result;
  }

  callOff(): void {
    this.#closer.abort();
  }
}
