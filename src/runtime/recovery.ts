// Puts a stored session on an agent again: natively where the agent can, else by an honest handoff.
import { Acp, type AgentAbilities, canReopen, reopenRequest } from "../protocol/acp.js";
import { RuntimeError, refusal } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { ParamsOf, ResultOf } from "../protocol/generated/types.js";
import { EMPTY_CATALOG } from "../runstate/catalog.js";
import { type Origin, planRelaunch, type Relaunch } from "../runstate/origin.js";
import { Entries } from "../store/entries.js";
import type { Agent } from "./agent.js";
import { sessionElsewhere } from "./attachment.js";
import type { Caller, Core } from "./core.js";
import { handOff, openSuccessor } from "./handoff.js";
import { afterHandshake } from "./handshake.js";
import { agentGone, startAgent, stopAgent } from "./lifecycle.js";
import { request } from "./outbound.js";
import { ownerFor } from "./owners.js";
import type { Session } from "./session.js";

const RECOVERY_DEADLINE_SECONDS = 120;

type Recovered = ResultOf<"recover">;

export interface RecoveryOptions extends Omit<ParamsOf<"recover">, "sessionId"> {
  /** It is a delivery that wakes the session, so the session's id must not change. */
  isImplicit?: boolean;
  /** The new agent gets no owner. */
  shared?: boolean | undefined;
}

export const needsRecovery = ({ agent, recovery }: Session): boolean => recovery !== undefined || !agent?.isUsable;

/** Those who ask meanwhile share the outcome, in the order that they asked. */
export function recover(core: Core, caller: Caller, session: Session, options: RecoveryOptions): Promise<Recovered> {
  session.recovery ??= bringBack(core, caller, session, options).finally(() => {
    session.recovery = undefined;
    session.apply({ type: "tick" });
    core.committer.afterCommit(() => core.sessions.forgetIfAtRest(session));
  });
  return session.recovery;
}

function freeAgentId(core: Core, preferred: string): string {
  let agentId = preferred;
  for (let count = 2; core.agents.has(agentId); count++) agentId = `${preferred.replace(/~\d+$/, "")}~${count}`;
  return agentId;
}

function checkRecoverable(
  core: Core,
  session: Session,
  origin: Origin | undefined,
  isImplicit = false,
): asserts origin {
  const { parentSessionId } = session.state;
  if (parentSessionId !== null) {
    throw refusal("cannot_resume", `session ${session.id} is a subagent's; recover its parent ${parentSessionId}`);
  }
  if (!origin) throw refusal("cannot_resume", `the journal does not say how session ${session.id} was launched`);
  if (isImplicit && core.recollections.keepsCrashing(session.id, core.clock.now())) {
    throw refusal("crash_loop", `the agent of session ${session.id} keeps crashing; mend the cause, then call recover`);
  }
}

async function bringBack(core: Core, caller: Caller, session: Session, options: RecoveryOptions): Promise<Recovered> {
  // Two processes on one session would let its histories diverge.
  if (session.agent) await agentGone(core, session.agent);
  const origin = session.get(Entries.origin);
  checkRecoverable(core, session, origin, options.isImplicit);
  const plan = planRelaunch(origin, core.recollections.secretsOf(session.id), options);
  const outage = core.committer.outageRefusal();
  if (outage) throw outage;

  const agentId = options.agentId ?? freeAgentId(core, origin.agentId);
  const agent = startAgent(core, agentId, plan.launch, options.shared ? "" : ownerFor(caller));
  const problem = `it did not reopen the session within ${RECOVERY_DEADLINE_SECONDS} s`;
  const cancelDeadline = core.clock.after(RECOVERY_DEADLINE_SECONDS * 1000, () =>
    stopAgent(core, agent, "recovery_failed", problem),
  );
  try {
    const handshake = options.handshake ?? origin.handshakeParams ?? undefined;
    await afterHandshake(core, agent, RUNTIME_ACTOR, async () => {}, handshake);
    for (const params of plan.providers) await ask(core, agent, Acp.setProvider, params);
    return await reopenOrHandOff(core, agent, session, plan, options);
  } catch (error) {
    // A death before the session was on the agent has not been counted yet.
    if (agent.exitError && !agent.wasAskedAbout(session.id)) core.recollections.noteCrash(session.id, core.clock.now());
    stopAgent(core, agent, "recovery_failed");
    await agentGone(core, agent);
    throw error;
  } finally {
    cancelDeadline();
  }
}

const ask = (core: Core, agent: Agent, method: string, params: unknown): Promise<unknown> =>
  request(core, agent, { method, params, actor: RUNTIME_ACTOR });

/** Gives the agent's own refusal, if it refuses. */
async function attempt(core: Core, agent: Agent, method: string, params: unknown): Promise<RuntimeError | undefined> {
  try {
    await ask(core, agent, method, params);
    return undefined;
  } catch (error) {
    if (error instanceof RuntimeError && error.source === "agent") return error;
    throw error;
  }
}

/** Sets the mode and options of `from` on a session, and returns a remark on any that the agent refused. */
async function restoreChoices(core: Core, agent: Agent, from: Session, sessionId: string): Promise<string> {
  const refused: unknown[] = [];
  for (const { method, params } of (from.get(Entries.catalog) ?? EMPTY_CATALOG).choices) {
    if (await attempt(core, agent, method, { sessionId, ...params })) refused.push(params.configId ?? "mode");
  }
  return refused.length > 0 ? `; it refused to restore: ${refused.join(", ")}` : "";
}

async function reopenOrHandOff(
  core: Core,
  agent: Agent,
  session: Session,
  { openParams, isSameEngine }: Relaunch,
  { handoff, isImplicit }: RecoveryOptions,
): Promise<Recovered> {
  const { engine } = agent.launch;
  const { cwd, reusableDraft } = session.state;
  let obstacle = `${engine} can neither resume nor load a session`;
  if (handoff && (reusableDraft || !isSameEngine)) {
    obstacle = reusableDraft ? "the session was never prompted" : `the session was begun on ${session.state.engine}`;
  } else if (canReopen(agent.abilities)) {
    const { method, params } = reopenRequest(agent.abilities as AgentAbilities, false);
    const refused = await attempt(core, agent, method, { ...openParams, cwd, sessionId: session.id, ...params });
    if (!refused) {
      const note = `${engine} reopened the session with ${method}${await restoreChoices(core, agent, session, session.id)}`;
      session.apply({ type: "recovered", mode: "native", note });
      return { mode: "native", agentId: agent.id, sessionId: session.id, note };
    }
    obstacle = `${engine} refused ${method}: ${refused.message}`;
  }
  // Most agents store nothing until the first prompt, and such a session loses nothing by being opened anew.
  if (!handoff && (isImplicit || !reusableDraft)) {
    throw refusal("cannot_resume", `${obstacle}; recover with handoff: true goes on in a new session`);
  }
  const successor = await openSuccessor(core, agent, session, openParams);
  const remark = isSameEngine ? await restoreChoices(core, agent, session, successor.id) : "";
  if (agent.exitError) throw agent.exitError;
  // A host has put it on an agent meanwhile, where its line may be in use.
  if (session.agent) throw sessionElsewhere(session);
  const note = handOff(core, session, successor, obstacle + remark);
  return { mode: "handoff", agentId: agent.id, sessionId: successor.id, note };
}
