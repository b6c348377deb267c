import { unknownSession } from "../protocol/errors.js";
import { newSession } from "../runstate/state.js";
import { Entries } from "../store/entries.js";
import { findSession } from "../store/sessions.js";
import type { Core } from "./core.js";
import { Session } from "./session.js";

/** Holds the sessions that are on an agent or being written. All others stay on disk, so their number costs nothing. */
export class Sessions {
  readonly #open = new Map<string, Session>();

  constructor(private readonly core: Core) {}

  /** Without touching the disk. */
  peek(sessionId: string): Session | undefined {
    return this.#open.get(sessionId);
  }

  live(): Session[] {
    return [...this.#open.values()].filter((session) => session.agent);
  }

  /** Use the result before the next `await`: a session that nobody has changed is let go at the next commit. */
  find(sessionId: string): Session | undefined {
    const open = this.#open.get(sessionId);
    if (open) return open;
    const stored = findSession(this.core.journal, sessionId);
    if (!stored) return undefined;
    const session = this.#keep(new Session(this.core, stored.log, stored.head, stored.state, false));
    this.core.committer.afterCommit(() => this.forgetIfAtRest(session));
    return session;
  }

  findListed(sessionId: string): Session | undefined {
    const session = this.find(sessionId);
    return session?.state.listed ? session : undefined;
  }

  require(sessionId: string): Session {
    const session = this.findListed(sessionId);
    if (!session) throw unknownSession(sessionId);
    return session;
  }

  findOrCreate(sessionId: string): Session {
    const found = this.find(sessionId);
    if (found) return found;
    const { journal, clock } = this.core;
    const log = journal.logNamed(sessionId) ?? journal.allocateLog();
    const deleted = Entries.tombstone.get(journal, log);
    // Its deletion was announced as one more version.
    const state = newSession(sessionId, clock.now(), deleted ? deleted.version + 2 : 0);
    return this.#keep(new Session(this.core, log, journal.head(log), state, true));
  }

  forgetIfAtRest(session: Session): void {
    if (session.agent || session.recovery || this.core.committer.has(session)) return;
    if (this.#open.get(session.id) === session) this.#open.delete(session.id);
  }

  #keep(session: Session): Session {
    this.#open.set(session.id, session);
    return session;
  }
}
