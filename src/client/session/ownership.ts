import type { Call } from "../link/link.js";
import { hasReason, ignore, isConnectionLost } from "../link/transport.js";
import type { Tracker } from "./tracker.js";

export type Parting = "stopSession" | "releaseSession";

/** Takes a session's agent back on each new link, unless someone else has taken it, and gives it up in the end. */
export class Ownership {
  #isOurs: boolean;

  constructor(
    private readonly tracker: Tracker,
    owner: string,
  ) {
    const { connection, events, actor } = tracker;
    this.#isOurs = !actor.shared || tracker.isUs(owner);
    const restore = (call: Call): Promise<boolean> => this.takeBack(call);
    connection.restorers.add(restore);
    events.on("closed", () => connection.restorers.delete(restore));
    events.on("runState", (session) => this.#observe(session.owner));
  }

  /** Does not wait for a link that is down, and finishes once it is back. */
  async giveUp(parting: Parting, withdrawAll: (call: Call) => Promise<unknown>): Promise<void> {
    const { sessionId, connection, actor } = this.tracker;
    const part = async (call: Call): Promise<void> => {
      await withdrawAll(call);
      if (await this.takeBack(call)) await call(parting, { sessionId, owner: actor.owner });
    };
    try {
      await part(connection.call);
    } catch (error) {
      if (isConnectionLost(error)) part(connection.persistently()).catch(ignore);
      else if (!hasReason(error, "not_owner") && !hasReason(error, "unknown_session")) throw error;
    }
  }

  #observe(ownerId: string): void {
    if (ownerId !== "") this.#isOurs = this.tracker.isUs(ownerId);
  }

  /** Says whether the session is on an agent that is now ours. */
  async takeBack(call: Call): Promise<boolean> {
    const { sessionId, actor } = this.tracker;
    try {
      const { owner } = await call("getSession", { sessionId });
      this.#observe(owner);
      return this.#isOurs && (await call("attachSession", { sessionId, ifOwner: owner, owner: actor.owner })) !== null;
    } catch (error) {
      if (isConnectionLost(error)) throw error;
      // The session was taken or deleted, which its next call will say.
      this.#isOurs = false;
      return false;
    }
  }
}
