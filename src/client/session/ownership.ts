import type { Attachment } from "../../protocol/generated/types.js";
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
    const restore = (call: Call): Promise<unknown> => this.takeBack(call);
    connection.restorers.add(restore);
    events.on("closed", () => connection.restorers.delete(restore));
    events.on("runState", (session) => this.#observe(session.owner));
  }

  /**
   * Does not wait for a link that is down, and finishes once it is back. With `isWaking`, an agent is on its way for
   * this object, which cannot be attached yet.
   */
  async giveUp(parting: Parting, isWaking: boolean): Promise<void> {
    const { sessionId, connection, actor } = this.tracker;
    const part = async (call: Call): Promise<void> => {
      const isAttached = await this.takeBack(call);
      if (isAttached || (isWaking && this.#isOurs)) await call(parting, { sessionId, owner: actor.owner });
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

  /** Gives `null` unless the session is on an agent that is now ours. */
  async takeBack(call: Call, isRetry = false): Promise<Attachment | null> {
    const { sessionId, actor } = this.tracker;
    try {
      const { owner, agentId } = await call("getSession", { sessionId });
      this.#observe(owner);
      // An agent that is about to open the session has an owner that the session does not show.
      if (!this.#isOurs || (isRetry && agentId === null)) return null;
      return await call("attachSession", { sessionId, ifOwner: owner, owner: actor.owner });
    } catch (error) {
      if (isConnectionLost(error)) throw error;
      // The owner changed between the two calls, perhaps to this very client on a new link.
      if (hasReason(error, "not_owner")) return this.takeBack(call, true);
      // The session was deleted, or cannot be read, which its next call will say.
      return null;
    }
  }
}
