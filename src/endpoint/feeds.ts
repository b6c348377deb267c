import { Feed, type FeedDependencies } from "./feed.js";

/** The feeds of the sessions that the editor has open, by session id. Deleting a feed stops its reading. */
export class Feeds extends Map<string, Feed> {
  readonly #dependencies: FeedDependencies;

  constructor(dependencies: Omit<FeedDependencies, "isOpen">) {
    super();
    this.#dependencies = { ...dependencies, isOpen: (feed) => this.get(feed.sessionId) === feed };
  }

  /** Replaces any feed that the session has. `cursor` is the last sequence that the editor does not need. */
  open(sessionId: string, agentId: string | null, cursor?: number): Feed {
    const feed = new Feed(this.#dependencies, sessionId, agentId, cursor);
    this.set(sessionId, feed);
    return feed;
  }
}
