// One host's `follow`s. A follower that keeps up gets each commit's frames as they are; one that does not costs no
// memory, since it is only a cursor, and is served from the journal as it reads.
import { KIB, MIB } from "../protocol/limits.js";
import { endOf, type Span } from "../protocol/span.js";
import type { FrameCursor } from "../runtime/runtime.js";
import { framesEvents } from "./event-text.js";
import type { Outbox } from "./outbox.js";

const FALL_BEHIND_ABOVE_BYTES = 2 * MIB;
const CATCH_UP_BELOW_BYTES = 512 * KIB;
/** In one turn of the event loop. One run would not do: at a model's pace each turn adds one to every session. */
const SERVED_AT_ONCE_BYTES = 64 * KIB;

interface Follow {
  sessionId: string;
  cursor: FrameCursor;
  next: number;
}

/** The part of a connection that frames are sent through. */
interface Recipient {
  readonly outbox: Pick<Outbox, "waitingBytes" | "isClosed">;
  send(event: string, kind: "kept"): void;
}

export class Following {
  readonly #follows = new Map<string, Follow>();
  /** In the order in which they are served, a run each. */
  readonly #behind = new Set<Follow>();
  #isScheduled = false;

  constructor(
    private readonly connection: Recipient,
    private readonly onUnreadable: (sessionId: string, error: unknown) => void,
  ) {}

  has(sessionId: string): boolean {
    return this.#follows.has(sessionId);
  }

  follow(sessionId: string, cursor: FrameCursor, afterSequence: number): void {
    this.unfollow(sessionId);
    const follow = { sessionId, cursor, next: afterSequence + 1 };
    this.#follows.set(sessionId, follow);
    if (afterSequence < cursor.lastSequence) this.#behind.add(follow);
    this.catchUpSoon();
  }

  unfollow(sessionId: string): void {
    this.#behind.delete(this.#follows.get(sessionId) as Follow);
    this.#follows.delete(sessionId);
  }

  clear(): void {
    this.#follows.clear();
    this.#behind.clear();
  }

  /** `events` makes the text of `spans` once for all followers. */
  onCommitted(sessionId: string, spans: readonly Span[], events: () => string[]): void {
    const follow = this.#follows.get(sessionId);
    if (!follow) return;
    if (follow.next === spans[0]?.sequence && this.connection.outbox.waitingBytes <= FALL_BEHIND_ABOVE_BYTES) {
      this.#send(follow, endOf(spans), events());
    } else {
      this.#behind.add(follow);
      this.catchUpSoon();
    }
  }

  /** For a journal that another process writes, so that no commit is announced. */
  lookAgain(): void {
    for (const follow of this.#follows.values()) this.#behind.add(follow);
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
      for (const follow of this.#behind) {
        if (outbox.isClosed || outbox.waitingBytes >= enough) break;
        this.#serve(follow);
      }
      this.catchUpSoon();
    });
  }

  #serve(follow: Follow): void {
    const { sessionId, cursor, next } = follow;
    this.#behind.delete(follow);
    try {
      const { spans, gapUntil } = cursor.read(next);
      if (gapUntil !== undefined) {
        this.#send(follow, gapUntil, [JSON.stringify({ type: "gap", sessionId, from: next, to: gapUntil - 1 })]);
      } else if (spans.length > 0) this.#send(follow, endOf(spans), framesEvents(sessionId, spans));
      if (follow.next > next) this.#behind.add(follow);
    } catch (error) {
      this.unfollow(sessionId);
      this.onUnreadable(sessionId, error);
    }
  }

  #send(follow: Follow, next: number, events: string[]): void {
    follow.next = next;
    for (const event of events) this.connection.send(event, "kept");
  }
}
