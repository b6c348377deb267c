// Starting, stopping and owning agents.
import { JOURNAL_WIDE } from "../../journal/keys.js";
import { refusal } from "../../protocol/errors.js";
import type { AgentInfo, Attachment } from "../../protocol/generated/types.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agent.js";
import type { Caller, Core } from "../core.js";
import { agentGone, startAgent, stopAgent } from "../lifecycle.js";
import { checkCustody, liveAgent, ownerFor, releaseAgents, runningAgent, setOwner } from "../owners.js";
import type { Handlers } from "./handlers.js";

function takeOver(core: Core, caller: Caller, agent: Agent | undefined, ifOwner?: string): Attachment | null {
  if (!agent) return null;
  const { id: agentId, owner, launch, provider, providerRevision } = agent;
  if (ifOwner !== undefined && owner !== ifOwner && owner !== "") {
    throw refusal("not_owner", `agent ${agentId} is not owned by ${ifOwner}: it belongs to ${owner}`);
  }
  // What is in flight goes to the former owner first, so the new one gets each request once: in this result.
  core.committer.flush();
  setOwner(core, agent, ownerFor(caller));
  return {
    agentId,
    engine: launch.engine,
    provider,
    providerRevision,
    pendingAgentRequests: agent.incoming.committed(),
  };
}

async function stop(core: Core, caller: Caller, agent: Agent): Promise<null> {
  checkCustody(caller, agent);
  stopAgent(core, agent, "host");
  await agentGone(core, agent);
  return null;
}

async function describe(core: Core, agent: Agent): Promise<AgentInfo[]> {
  const pid = await agent.process.spawned.catch(() => undefined);
  if (pid === undefined) return [];
  const { id: agentId, provider, owner, launch, startedAt } = agent;
  const { engine, model = null, connection = null } = launch;
  const uptimeSecs = Math.floor((core.clock.now() - startedAt) / 1000);
  const handshake = agent.handshake?.result && { handshake: agent.handshake.result };
  const usage = await agent.process.measure();
  return [{ agentId, pid, provider, model, connection, ...usage, uptimeSecs, engine, owner, ...handshake }];
}

const agentOf = (core: Core, sessionId: string): Agent | undefined => core.sessions.peek(sessionId)?.agent;

export const agentMethods = {
  async start(core, { agentId, launch }, caller) {
    await startAgent(core, agentId, launch, ownerFor(caller)).process.spawned;
    return null;
  },
  stop: (core, { agentId }, caller) => stop(core, caller, runningAgent(core, agentId)),
  stopSession(core, { sessionId }, caller) {
    const session = core.sessions.find(sessionId);
    if (session?.agent) return stop(core, caller, session.agent);
    session?.apply({ type: "dismiss" });
    return core.committer.committed(null);
  },
  async agents(core) {
    const live = [...core.agents.values()].filter((agent) => !agent.exitError);
    return (await Promise.all(live.map((agent) => describe(core, agent)))).flat();
  },
  engines(core) {
    core.committer.flush();
    return core.launcher.engines().map(({ engine, available }) => {
      return { engine, available, capabilities: Entries.handshake.get(core.journal, JOURNAL_WIDE, engine) ?? null };
    });
  },
  attachSession: (core, { sessionId, ifOwner }, caller) => takeOver(core, caller, agentOf(core, sessionId), ifOwner),
  attachAgent: (core, { agentId, ifOwner }, caller) => takeOver(core, caller, liveAgent(core, agentId), ifOwner),
  releaseSession(core, { sessionId }, caller) {
    const agent = agentOf(core, sessionId);
    checkCustody(caller, agent);
    if (agent) setOwner(core, agent, "");
    return null;
  },
  detachOwner(core, _, { actor }) {
    releaseAgents(core, (owner) => owner === actor);
    return null;
  },
  agentForSession: (core, { sessionId }) => agentOf(core, sessionId)?.id ?? null,
} satisfies Partial<Handlers>;
