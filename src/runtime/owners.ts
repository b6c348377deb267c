// Who may write to an agent. This prevents accidents between windows and devices; it contains nobody.
import { acpFailure, needsClient } from "../protocol/acp.js";
import { ErrorCode, refusal } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { AcpError } from "../protocol/generated/types.js";
import type { Agent } from "./agent.js";
import type { Caller, Core } from "./core.js";
import { watchIdle } from "./idle.js";
import { sendFrame } from "./outbound.js";
import type { Session } from "./session.js";

export const belongsTo = (owner: string, connectionId: string): boolean =>
  owner === connectionId || owner.startsWith(`${connectionId}:`);

/** A connection may write to its labels' agents; labels may not write to each other's. */
const owns = ({ actor, connection }: Caller, { owner }: Agent): boolean =>
  actor === connection.id ? belongsTo(owner, actor) : owner === actor;

export function liveAgent(core: Core, agentId: string): Agent | undefined {
  const agent = core.agents.get(agentId);
  return agent?.exitError ? undefined : agent;
}

export function runningAgent(core: Core, agentId: string): Agent {
  const agent = liveAgent(core, agentId);
  if (!agent) throw refusal("not_owner", `agent ${agentId} is not owned by anyone: it is not running`);
  return agent;
}

export function checkOwner(caller: Caller, agent: Agent): void {
  if (owns(caller, agent)) return;
  const holder = agent.owner === "" ? "it has no owner" : `it belongs to ${agent.owner}`;
  throw refusal("not_owner", `agent ${agent.id} is not owned by ${caller.actor}: ${holder}; attach to it first`);
}

export function ownedAgent(core: Core, caller: Caller, agentId: string): Agent {
  const agent = runningAgent(core, agentId);
  checkOwner(caller, agent);
  return agent;
}

/** Anyone may look after what has no agent, or no owner. */
export function checkCustody(caller: Caller, agent: Agent | undefined): void {
  if (agent && agent.owner !== "") checkOwner(caller, agent);
}

export function sessionInCustody(core: Core, caller: Caller, sessionId: string): Session {
  const session = core.sessions.require(sessionId);
  checkCustody(caller, session.agent);
  return session;
}

/** The owner of what the caller starts or takes. It may have left while its request waited. */
export const ownerFor = ({ actor, connection }: Caller): string => (connection.isOpen ? actor : "");

/** The error for a request that only an attached host could serve, if the launch asked for one. */
export function unattendedFailure(agent: Agent, method: string): AcpError | undefined {
  if (agent.owner !== "" || !agent.launch.unattended?.refuseClientRequests || !needsClient(method)) return undefined;
  return { code: ErrorCode.internal, message: `${method} cannot be served: no editor is attached to this agent` };
}

export function setOwner(core: Core, agent: Agent, owner: string): void {
  if (agent.owner === owner || agent.exitError) return;
  agent.owner = owner;
  watchIdle(core, agent);
  for (const session of agent.sessions.values()) core.board.publish(session);
  for (const { id, method } of agent.incoming.all()) {
    const failure = unattendedFailure(agent, method);
    if (failure) sendFrame(core, agent, { message: acpFailure(id, failure), actor: RUNTIME_ACTOR });
  }
}

export function releaseAgents(core: Core, isReleased: (owner: string) => boolean): void {
  for (const agent of core.agents.values()) if (isReleased(agent.owner)) setOwner(core, agent, "");
}
