// An agent changes hands.
import { Acp, acpFailure, needsEditor } from "../../protocol/acp.js";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { Agent } from "../agents/agent.js";
import { watchIdle } from "../agents/idle.js";
import { type Caller, needsOwner, nobodyAttached, ownerFor, unattendedFailure } from "../agents/owners.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Clock } from "../clock.js";
import type { Commit, CommitListener, Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { RunStateView } from "../sessions/run-state-view.js";
import type { Session } from "../sessions/session.js";

/** How long a request that reaches no person waits for an owner, in a turn that began without one. */
const OWNER_WAIT_MS = 60_000;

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
  /** An owner that left in a turn may come back for its requests. These agents were prompted with none. */
  readonly #promptedUnowned = new WeakSet<Agent>();
  /** For each agent with no owner and such a request, the way to cancel its wait. */
  readonly #waits = new WeakMap<Agent, () => void>();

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

  onCommit({ frames }: Commit): void {
    for (const { frame, agent, message } of frames) {
      if (frame.kind !== "request" || agent?.owner !== "") continue;
      if (frame.direction === "out" && message.method === Acp.prompt) this.#promptedUnowned.add(agent as Agent);
      if (this.#promptedUnowned.has(agent as Agent)) this.#awaitOwner(agent as Agent);
    }
  }

  onOutageOver(): void {
    this.#loggedInOutage.clear();
  }

  /** Files and terminals wait on, for the host that offered them. */
  #awaitOwner(agent: Agent): void {
    const { clock, outbound } = this.dependencies;
    const strays = agent.incoming
      .all()
      .filter(({ method, sessionId }) => needsOwner(method, sessionId) && !needsEditor(method));
    if (strays.length === 0 || this.#waits.has(agent)) return;
    const refuse = (): void => {
      this.#waits.delete(agent);
      if (!agent.isUsable) return;
      for (const { id, method } of strays.filter((stray) => agent.incoming.get(stray.id) === stray)) {
        outbound.send(agent, { message: acpFailure(id, nobodyAttached(method)), actor: RUNTIME_ACTOR });
      }
      this.#awaitOwner(agent);
    };
    this.#waits.set(agent, clock.after(OWNER_WAIT_MS, refuse));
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
    this.#waits.get(agent)?.();
    this.#waits.delete(agent);
    this.#promptedUnowned.delete(agent);
  }
}
