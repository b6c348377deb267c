import type { Connection } from "../link/connection.js";
import { hasReason, ignore, isConnectionLost } from "../link/transport.js";
import { type Feed, type FollowEvent, rangeOf } from "./feed.js";

/** The runtime has one cursor for each session and connection. A stream keeps it at the earliest feed with room. */
export class Stream {
  /** For each feed, the id of the journal that its cursor refers to. */
  readonly feeds = new Map<Feed, string>();
  /** The runtime has yet to send everything from this sequence on. Absent while it is not following. */
  #position: number | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly sessionId: string,
  ) {}

  add(feed: Feed, journalId: string): void {
    this.feeds.set(feed, journalId);
    // Even when another feed is at the same place, the runtime has to check this one's cursor.
    this.#followFor(feed);
    this.steer();
  }

  remove(feed: Feed): void {
    this.feeds.delete(feed);
    this.steer();
  }

  onConnected(): void {
    this.#position = undefined;
    for (const feed of this.feeds.keys()) if (feed.wantsFrames) this.#followFor(feed);
    this.steer();
  }

  onEvent(event: FollowEvent, characters: number): void {
    const { first, last } = rangeOf(event);
    // An event from before the cursor was last moved may lie anywhere.
    if (this.#position !== undefined && first <= this.#position && this.#position <= last) this.#position = last + 1;
    const { journalId } = this.connection.info;
    for (const [feed, journal] of this.feeds) if (journal === journalId) feed.offer(event, characters);
    this.steer();
  }

  /** The runtime ends a follow at a damaged record, which need not lie ahead of every feed. */
  checkReadable(): void {
    for (const feed of this.feeds.keys()) {
      if (!feed.wantsFrames) continue;
      const params = { sessionId: this.sessionId, afterSequence: feed.nextSequence - 1, limit: 1, full: true };
      this.connection.call("sessionEvents", params).catch((error: unknown) => {
        if (hasReason(error, "journal_damaged")) this.#fail(feed, error);
      });
    }
  }

  steer(): void {
    const [earliest] = [...this.feeds.keys()]
      .filter((feed) => feed.wantsFrames)
      .sort((one, other) => one.nextSequence - other.nextSequence);
    if (earliest?.nextSequence === this.#position) return;
    if (earliest) this.#followFor(earliest);
    else {
      this.#position = undefined;
      this.connection.call("unfollow", { sessionId: this.sessionId }).catch(ignore);
    }
  }

  #followFor(feed: Feed): void {
    const { nextSequence } = feed;
    this.#position = nextSequence;
    const params = { sessionId: this.sessionId, afterSequence: nextSequence - 1, journalId: this.feeds.get(feed) };
    this.connection.call("follow", params).catch((error: unknown) => this.#fail(feed, error));
  }

  #fail(feed: Feed, error: unknown): void {
    if (isConnectionLost(error)) return;
    feed.fail(error);
    // After a failed call, the runtime's cursor is unknown. NaN equals no sequence, so `steer` sets the cursor again.
    this.#position = Number.NaN;
    this.steer();
  }
}
