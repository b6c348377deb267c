// One host's `follow`s. A follower that keeps up gets each commit's frames as they are; one that does not costs no
// memory, since it is only a cursor, and is served from the journal as it reads.
import { KIB, MIB } from "../protocol/limits.js";
import { endOf, type Span } from "../protocol/span.js";
import type { Trail } from "../runtime/reading.js";
import type { Connection } from "./connection.js";
import { framesEvents } from "./event-text.js";

const FALL_BEHIND_ABOVE_BYTES = 2 * MIB;
const CATCH_UP_BELOW_BYTES = 512 * KIB;
/** In one turn of the event loop. One run would not do: at a model's pace each turn adds one to every session. */
const SERVED_AT_ONCE_BYTES = 64 * KIB;

interface Cursor {
  sessionId: string;
  trail: Trail;
  next: number;
}

export class Following {
  readonly #cursors = new Map<string, Cursor>();
  /** In the order in which they are served, a run each. */
  readonly #behind = new Set<Cursor>();
  #isScheduled = false;

  constructor(
    private readonly connection: Connection,
    private readonly onUnreadable: (sessionId: string, error: unknown) => void,
  ) {}

  has(sessionId: string): boolean {
    return this.#cursors.has(sessionId);
  }

  follow(sessionId: string, trail: Trail, afterSequence: number): void {
    this.unfollow(sessionId);
    const cursor = { sessionId, trail, next: afterSequence + 1 };
    this.#cursors.set(sessionId, cursor);
    if (afterSequence < trail.lastSequence) this.#behind.add(cursor);
    this.catchUpSoon();
  }

  unfollow(sessionId: string): void {
    this.#behind.delete(this.#cursors.get(sessionId) as Cursor);
    this.#cursors.delete(sessionId);
  }

  clear(): void {
    this.#cursors.clear();
    this.#behind.clear();
  }

  /** `events` makes the text of `spans` once for all followers. */
  onCommitted(sessionId: string, spans: readonly Span[], events: () => string[]): void {
    const cursor = this.#cursors.get(sessionId);
    if (!cursor) return;
    if (cursor.next === spans[0]?.sequence && this.connection.outbox.waitingBytes <= FALL_BEHIND_ABOVE_BYTES) {
      this.#send(cursor, endOf(spans), events());
    } else {
      this.#behind.add(cursor);
      this.catchUpSoon();
    }
  }

  /** For a journal that another process writes, so that no commit is announced. */
  lookAgain(): void {
    for (const cursor of this.#cursors.values()) this.#behind.add(cursor);
    this.catchUpSoon();
  }

  catchUpSoon(): void {
    if (this.#isScheduled || this.#behind.size === 0) return;
    const { outbox } = this.connection;
    if (outbox.isClosed || outbox.waitingBytes > CATCH_UP_BELOW_BYTES) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      const enough = outbox.waitingBytes + SERVED_AT_ONCE_BYTES;
      for (const cursor of this.#behind) {
        if (outbox.isClosed || outbox.waitingBytes >= enough) break;
        this.#serve(cursor);
      }
      this.catchUpSoon();
    });
  }

  #serve(cursor: Cursor): void {
    const { sessionId, trail, next } = cursor;
    this.#behind.delete(cursor);
    try {
      const { spans, gapUntil } = trail.read(next);
      if (gapUntil !== undefined) {
        this.#send(cursor, gapUntil, [JSON.stringify({ type: "gap", sessionId, from: next, to: gapUntil - 1 })]);
      } else if (spans.length > 0) this.#send(cursor, endOf(spans), framesEvents(sessionId, spans));
      if (cursor.next > next) this.#behind.add(cursor);
    } catch (error) {
      this.unfollow(sessionId);
      this.onUnreadable(sessionId, error);
    }
  }

  #send(cursor: Cursor, next: number, events: string[]): void {
    cursor.next = next;
    for (const event of events) this.connection.send(event, "kept");
  }
}
