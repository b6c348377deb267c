// Puts a stored session on an agent again: natively where the agent can, else by an honest handoff.
import { Acp, type AgentAbilities, canReopen, reopenRequest } from "../../protocol/acp.js";
import { RuntimeError, refusal } from "../../protocol/errors.js";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { ParamsOf, ResultOf } from "../../protocol/generated/types.js";
import { EMPTY_CATALOG } from "../../runstate/catalog.js";
import { type Origin, planRelaunch, type Relaunch } from "../../runstate/origin.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import type { Handshakes } from "../agents/handshake.js";
import { type Caller, ownerFor } from "../agents/owners.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Clock } from "../clock.js";
import type { Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import { sessionElsewhere } from "../sessions/binding.js";
import type { CrashLoopGuard } from "../sessions/crash-loop-guard.js";
import type { SecretCache } from "../sessions/origin.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";
import type { Handoff } from "./handoff.js";
import type { Lifecycle } from "./lifecycle.js";

const RECOVERY_DEADLINE_SECONDS = 120;

type Recovered = ResultOf<"recover">;

export interface RecoveryOptions extends Omit<ParamsOf<"recover">, "sessionId"> {
  caller: Caller;
  /** It is a delivery that wakes the session, so the session's id must not change. */
  isWake?: boolean;
  /** The new agent gets no owner. */
  shared?: boolean | undefined;
}

/** The agent that a recovery has started, and for whom. */
interface Target {
  agent: Agent;
  caller: Caller;
}

interface Dependencies {
  clock: Clock;
  committer: Pick<Committer, "afterCommit" | "outageRefusal">;
  agents: Pick<AgentRegistry, "freeId">;
  sessions: Pick<SessionRegistry, "forgetIfAtRest">;
  secrets: Pick<SecretCache, "get">;
  crashes: CrashLoopGuard;
  handshakes: Pick<Handshakes, "after">;
  outbound: Pick<Outbound, "request">;
  lifecycle: Lifecycle;
  handoff: Handoff;
}

export const needsRecovery = ({ agent, recovery }: Session): boolean => recovery !== undefined || !agent?.isUsable;

export class Recovery {
  constructor(private readonly dependencies: Dependencies) {}

  /** Callers who ask while it is under way share its outcome, in the order that they asked. */
  recover(session: Session, options: RecoveryOptions): Promise<Recovered> {
    const { committer, sessions } = this.dependencies;
    session.recovery ??= this.#bringBack(session, options).finally(() => {
      session.recovery = undefined;
      session.tick();
      committer.afterCommit(() => sessions.forgetIfAtRest(session));
    });
    return session.recovery;
  }

  #originOf(session: Session, { isWake }: RecoveryOptions): Origin {
    const { parentSessionId } = session.state;
    if (parentSessionId !== null) {
      throw refusal("cannot_resume", `session ${session.id} is a subagent's; recover its parent ${parentSessionId}`);
    }
    const origin = session.get(Entries.origin);
    if (!origin) throw refusal("cannot_resume", `the journal does not say how session ${session.id} was launched`);
    if (isWake && this.dependencies.crashes.keepsCrashing(session.id)) {
      throw refusal(
        "crash_loop",
        `the agent of session ${session.id} keeps crashing; mend the cause, then call recover`,
      );
    }
    return origin;
  }

  async #bringBack(session: Session, options: RecoveryOptions): Promise<Recovered> {
    const { clock, committer, agents, secrets, crashes, handshakes, lifecycle } = this.dependencies;
    // Two processes on one session would let its histories diverge.
    if (session.agent) await session.agent.gone();
    const origin = this.#originOf(session, options);
    const plan = planRelaunch(origin, secrets.get(session.id), options);
    const outage = committer.outageRefusal();
    if (outage) throw outage;

    const agentId = options.agentId ?? agents.freeId(origin.agentId);
    const agent = lifecycle.start(agentId, plan.launch, options.shared ? "" : ownerFor(options.caller));
    const problem = `it did not reopen the session within ${RECOVERY_DEADLINE_SECONDS} s`;
    const cancelDeadline = clock.after(RECOVERY_DEADLINE_SECONDS * 1000, () =>
      agent.stop({ cause: "recovery_failed", problem }),
    );
    try {
      const handshake = options.handshake ?? origin.handshakeParams ?? undefined;
      await handshakes.after(agent, RUNTIME_ACTOR, async () => {}, handshake);
      for (const params of plan.providers) await this.#ask({ agent, caller: options.caller }, Acp.setProvider, params);
      return await this.#reopenOrHandOff(agent, session, plan, options);
    } catch (error) {
      // A death before the session was on the agent has not been counted yet.
      if (agent.exitError && !agent.wasAskedAbout(session.id)) crashes.noteCrash(session.id);
      agent.stop({ cause: "recovery_failed" });
      await agent.gone();
      throw error;
    } finally {
      cancelDeadline();
    }
  }

  #ask({ agent, caller }: Target, method: string, params: unknown): Promise<unknown> {
    return this.dependencies.outbound.request(agent, {
      method,
      params,
      actor: RUNTIME_ACTOR,
      onBehalfOf: caller.actor,
    });
  }

  /** Gives the agent's own refusal, if it refuses. */
  async #attempt(target: Target, method: string, params: unknown): Promise<RuntimeError | undefined> {
    try {
      await this.#ask(target, method, params);
      return undefined;
    } catch (error) {
      if (error instanceof RuntimeError && error.source === "agent") return error;
      throw error;
    }
  }

  /** Sets the mode and options of `from` on a session, and returns a remark on any that the agent refused. */
  async #restoreChoices(target: Target, from: Session, sessionId: string): Promise<string> {
    const refused: unknown[] = [];
    for (const { method, params } of (from.get(Entries.catalog) ?? EMPTY_CATALOG).choices) {
      if (await this.#attempt(target, method, { sessionId, ...params })) refused.push(params.configId ?? "mode");
    }
    return refused.length > 0 ? `; it refused to restore: ${refused.join(", ")}` : "";
  }

  async #reopenOrHandOff(agent: Agent, session: Session, plan: Relaunch, options: RecoveryOptions): Promise<Recovered> {
    const { openParams, isSameEngine } = plan;
    const { engine } = agent.launch;
    const target = { agent, caller: options.caller };
    const { cwd, reusableDraft } = session.state;
    let obstacle = `${engine} can neither resume nor load a session`;
    if (options.handoff && (reusableDraft || !isSameEngine)) {
      obstacle = reusableDraft ? "the session was never prompted" : `the session was begun on ${session.state.engine}`;
    } else if (canReopen(agent.abilities)) {
      const { method, params } = reopenRequest(agent.abilities as AgentAbilities, false);
      const refused = await this.#attempt(target, method, { ...openParams, cwd, sessionId: session.id, ...params });
      if (!refused) {
        const remark = await this.#restoreChoices(target, session, session.id);
        const note = `${engine} reopened the session with ${method}${remark}`;
        session.apply({ type: "recovered", mode: "native", note }, options.caller.actor);
        return { mode: "native", agentId: agent.id, sessionId: session.id, note };
      }
      obstacle = `${engine} refused ${method}: ${refused.message}`;
    }
    // Most agents store nothing until the first prompt, and such a session loses nothing by being opened anew.
    if (!options.handoff && (options.isWake || !reusableDraft)) {
      throw refusal("cannot_resume", `${obstacle}; recover with handoff: true goes on in a new session`);
    }
    const { handoff } = this.dependencies;
    const successor = await handoff.openSuccessor(agent, session, openParams, options.caller.actor);
    const remark = isSameEngine ? await this.#restoreChoices(target, session, successor.id) : "";
    if (agent.exitError) throw agent.exitError;
    // A host has put it on an agent meanwhile, where its queue may be in use.
    if (session.agent) throw sessionElsewhere(session);
    const note = await handoff.handOff(session, successor, obstacle + remark, options.caller.actor);
    return { mode: "handoff", agentId: agent.id, sessionId: successor.id, note };
  }
}
