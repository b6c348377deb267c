// An agent changes hands.
import { acpFailure } from "../../protocol/acp.js";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { Agent } from "../agents/agent.js";
import { watchIdle } from "../agents/idle.js";
import { type Caller, ownerFor, unattendedFailure } from "../agents/owners.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Clock } from "../clock.js";
import type { CommitListener, Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { RunStateView } from "../sessions/run-state-view.js";
import type { Session } from "../sessions/session.js";

interface Dependencies {
  clock: Clock;
  committer: Pick<Committer, "outage">;
  agents: Pick<AgentRegistry, "all">;
  sessions: Pick<SessionRegistry, "allOn">;
  runStates: Pick<RunStateView, "update">;
  outbound: Pick<Outbound, "send">;
}

export class Ownership implements CommitListener {
  readonly #loggedInOutage = new Set<Session>();

  constructor(private readonly dependencies: Dependencies) {}

  take(agent: Agent, caller: Caller): void {
    this.#setOwner(agent, ownerFor(caller), caller.actor);
  }

  takeIfOwnerless(agent: Agent | undefined, caller: Caller): void {
    if (agent?.owner === "") this.take(agent, caller);
  }

  release(agent: Agent, actor: string): void {
    this.#setOwner(agent, "", actor);
  }

  releaseAll(isReleased: (owner: string) => boolean, actor: string): void {
    for (const agent of this.dependencies.agents.all()) if (isReleased(agent.owner)) this.release(agent, actor);
  }

  onOutageOver(): void {
    this.#loggedInOutage.clear();
  }

  #setOwner(agent: Agent, owner: string, by: string): void {
    const { clock, committer, sessions, runStates, outbound } = this.dependencies;
    if (agent.owner === owner || agent.exitError) return;
    agent.owner = owner;
    watchIdle(clock, agent);
    for (const session of sessions.allOn(agent)) {
      // Attaching waits for no commit, so owner changes could pile up in an outage. One for each session is enough.
      if (committer.outage === undefined || !this.#loggedInOutage.has(session)) {
        session.recordChange({ kind: "sessionUpdated", by, fields: ["owner"] });
      }
      if (committer.outage !== undefined) this.#loggedInOutage.add(session);
      runStates.update(session);
    }
    for (const { id, method, sessionId } of agent.incoming.all()) {
      const failure = unattendedFailure(agent, method, sessionId);
      if (failure) outbound.send(agent, { message: acpFailure(id, failure), actor: RUNTIME_ACTOR });
    }
  }
}
