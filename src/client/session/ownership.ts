import type { Call } from "../link/link.js";
import { isConnectionLost } from "../link/transport.js";
import type { Tracker } from "./tracker.js";

/** Takes a session's agent back on each new link, unless someone else has taken it. */
export class Ownership {
  #isOurs: boolean;

  constructor(
    private readonly tracker: Tracker,
    owner: string,
  ) {
    const { connection, events, actor } = tracker;
    this.#isOurs = !actor.shared || this.isUs(owner);
    const restore = (call: Call): Promise<void> => this.#takeBack(call);
    connection.restorers.add(restore);
    events.on("closed", () => connection.restorers.delete(restore));
    events.on("runState", (session) => this.#observe(session.owner));
  }

  /** On this link or an earlier one, which the runtime may not know to be dead. */
  isUs(ownerId: string): boolean {
    const { connection, actor } = this.tracker;
    return connection.ids.some((id) => ownerId === (actor.owner ? `${id}:${actor.owner}` : id));
  }

  #observe(ownerId: string): void {
    if (ownerId !== "") this.#isOurs = this.isUs(ownerId);
  }

  async #takeBack(call: Call): Promise<void> {
    const { sessionId, actor, signal } = this.tracker;
    try {
      const { owner } = await call("getSession", { sessionId });
      this.#observe(owner);
      if (this.#isOurs && !signal.aborted)
        await call("attachSession", { sessionId, ifOwner: owner, owner: actor.owner });
    } catch (error) {
      // A refusal means that the session was taken or deleted, which its next call will say.
      if (isConnectionLost(error)) throw error;
      this.#isOurs = false;
    }
  }
}
