// The run states that hosts see: those of the last commit.
import type { RunState } from "../protocol/generated/types.js";
import { ABSENT, isActive, type Presence, toRunState } from "../runstate/run-state.js";
import { differOnlyInTurn, type SessionState } from "../runstate/state.js";
import { Facet, sessionsWith } from "../store/sessions.js";
import type { Core } from "./core.js";
import type { Session } from "./session.js";

export const BOARD_FACETS = [Facet.bound, Facet.state("running"), Facet.state("requires_action"), Facet.state("done")];

const looksOf = (state: SessionState): string => JSON.stringify([state.listed, toRunState(state, 0)]);

export class Board {
  /** Called after each change. */
  readonly watchers = new Set<() => void>();
  /** Read from disk when first asked for, so that a start costs the same with any number of unread sessions. */
  #rows: Map<string, RunState> | undefined;

  constructor(private readonly core: Core) {}

  readonly presenceOf = (sessionId: string): Presence => {
    const session = this.core.sessions.peek(sessionId);
    const agent = session?.committed.state.agentId === null ? undefined : session?.agent;
    return agent ? { owner: agent.owner, listeningPorts: agent.process.ports } : ABSENT;
  };

  all(): RunState[] {
    this.#rows ??= this.#load();
    return Array.from(this.#rows.values(), (row) => {
      const lastActivityAt = this.core.sessions.peek(row.sessionId)?.committed.lastActivityAt;
      return lastActivityAt === undefined ? row : { ...row, lastActivityAt };
    });
  }

  /** Without `before`, what has changed is its agent's owner or ports. */
  publish(session: Session, before?: SessionState): void {
    const { state } = session.committed;
    if (!state.listed) return;
    if (!before || !differOnlyInTurn(before, state)) this.#update(session, before);
    for (const watcher of this.watchers) watcher();
  }

  #update(session: Session, before: SessionState | undefined): void {
    const { state, lastActivityAt } = session.committed;
    const row = toRunState(state, lastActivityAt, this.presenceOf(session.id));
    if (isActive(state)) this.#rows?.set(session.id, row);
    else this.#rows?.delete(session.id);
    if (!before || looksOf(before) !== looksOf(state)) this.core.observer.onRunState(row);
  }

  /** A deleted session leaves as any other does, by becoming `idle`. */
  remove(state: SessionState): void {
    this.#rows?.delete(state.sessionId);
    const gone: SessionState = { ...state, state: "idle", interruption: null, version: state.version + 1 };
    if (isActive(state)) this.core.observer.onRunState(toRunState(gone, this.core.clock.now()));
  }

  #load(): Map<string, RunState> {
    const rows = new Map<string, RunState>();
    for (const facet of BOARD_FACETS) {
      for (const { state, head } of sessionsWith(this.core.journal, facet)) {
        const { sessionId } = state;
        if (state.listed) rows.set(sessionId, toRunState(state, head.lastActivityAt, this.presenceOf(sessionId)));
      }
    }
    return rows;
  }
}
