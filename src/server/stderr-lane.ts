// Agents' stderr for one host. It waits apart from the other events and has a limit of its own, so that a flood of it
// neither crowds them out nor keeps them waiting.
import { KIB, MIB } from "../protocol/limits.js";

/** How much of it may be ahead of a frame. */
const MAX_IN_OUTBOX_BYTES = 256 * KIB;
const MAX_BYTES = 16 * MIB;
/** The last of the room is kept for agents that have little waiting. */
const RESERVED_BYTES = MIB;
const LITTLE_BYTES = 64 * KIB;
const EVENTS_IN_A_TURN = 64;

interface Backlog {
  events: string[];
  next: number;
  bytes: number;
  dropped: number;
}

interface Recipient {
  readonly outbox: { readonly bytes: { stderr: number } };
  send(event: string, kind: "stderr"): void;
}

export class StderrLane {
  /** By agent, in the order in which they are served. */
  readonly #backlogs = new Map<string, Backlog>();
  #bytes = 0;

  constructor(private readonly connection: Recipient) {}

  push(agentId: string, event: string): void {
    if (this.#backlogs.size === 0 && this.#hasRoom()) {
      this.connection.send(event, "stderr");
      return;
    }
    const backlog = this.#backlogs.get(agentId) ?? { events: [], next: 0, bytes: 0, dropped: 0 };
    this.#backlogs.set(agentId, backlog);
    const limit = backlog.bytes < LITTLE_BYTES ? MAX_BYTES : MAX_BYTES - RESERVED_BYTES;
    // Once lines are dropped, all are until the backlog is gone, so that there is one gap and one notice of it.
    if (backlog.dropped > 0 || this.#bytes + this.connection.outbox.bytes.stderr + event.length > limit) {
      backlog.dropped++;
      return;
    }
    backlog.events.push(event);
    backlog.bytes += event.length;
    this.#bytes += event.length;
  }

  /** Call it when the outbox has more room. */
  work(): void {
    for (const [agentId, backlog] of this.#backlogs) {
      if (!this.#hasRoom()) return;
      this.#serve(agentId, backlog, EVENTS_IN_A_TURN);
    }
  }

  /** Passes on all that waits of an agent, since none of it may follow its `exit`. */
  flush(agentId: string): void {
    const backlog = this.#backlogs.get(agentId);
    if (backlog) this.#serve(agentId, backlog, backlog.events.length);
  }

  #hasRoom(): boolean {
    return this.connection.outbox.bytes.stderr < MAX_IN_OUTBOX_BYTES;
  }

  #serve(agentId: string, backlog: Backlog, count: number): void {
    this.#backlogs.delete(agentId);
    for (const event of backlog.events.slice(backlog.next, backlog.next + count)) {
      backlog.next++;
      backlog.bytes -= event.length;
      this.#bytes -= event.length;
      this.connection.send(event, "stderr");
    }
    const { events, next, dropped } = backlog;
    if (2 * next >= events.length) Object.assign(backlog, { events: events.slice(next), next: 0 });
    if (next < events.length) this.#backlogs.set(agentId, backlog);
    else if (dropped > 0) {
      const line = `[${dropped} lines were dropped, since they came faster than this connection read]`;
      this.connection.send(JSON.stringify({ type: "stderr", agentId, line, dropped }), "stderr");
    }
  }
}
