import { invalidParams } from "../../protocol/errors.js";
import type { Connection } from "../link/connection.js";
import type { FollowOptions } from "../types.js";
import { Feed, type FollowEvent } from "./feed.js";
import { Stream } from "./stream.js";

/** All that one client follows. */
export class Following {
  readonly #streams = new Map<string, Stream>();

  constructor(private readonly connection: Connection) {
    connection.on("followed", ({ event, characters }) =>
      this.#streams.get(event.sessionId)?.onEvent(event, characters),
    );
    connection.on("journalError", ({ sessionId = "" }) => this.#streams.get(sessionId)?.checkReadable());
    connection.on("link", (status) => {
      for (const stream of this.#streams.values()) {
        if (status.state === "connected") stream.onConnected();
        if (status.state === "closed") for (const feed of stream.feeds.keys()) feed.fail(status.error);
      }
    });
  }

  async *follow(sessionId: string, options: FollowOptions): AsyncGenerator<FollowEvent, void> {
    const { signal } = options;
    const afterSequence = options.afterSequence ?? -1;
    const journalId = options.journalId ?? this.connection.info.journalId;
    if (!Number.isSafeInteger(afterSequence) || afterSequence < -1) {
      throw invalidParams(`afterSequence must be an integer of at least -1, not ${afterSequence}`);
    }
    if (signal?.aborted) return;
    if (this.connection.status.state === "closed") throw this.connection.status.error;
    const stream = this.#streams.get(sessionId) ?? new Stream(this.connection, sessionId);
    const feed = new Feed(afterSequence + 1, () => stream.steer());
    const end = (): void => {
      feed.end();
      if (stream.feeds.has(feed) && stream.feeds.size === 1) this.#streams.delete(sessionId);
      stream.remove(feed);
    };
    this.#streams.set(sessionId, stream);
    stream.add(feed, journalId);
    signal?.addEventListener("abort", end);
    try {
      for (let event = await feed.take(); event; event = await feed.take()) yield event;
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
  }
}
