// Prompts, deliveries, cancels and recovery.
import { Acp, acpNotification } from "../../protocol/acp.js";
import type { ParamsOf, ResultOf } from "../../protocol/generated/types.js";
import { isDelivery } from "../../runstate/queue.js";
import type { Queries } from "../../store/queries.js";
import { type Handshakes, inOrder } from "../agents/handshake.js";
import { type Caller, checkCustody, owned } from "../agents/owners.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Deliveries } from "../workflows/delivery.js";
import type { Ownership } from "../workflows/ownership.js";
import { needsRecovery, type Recovery } from "../workflows/recovery.js";
import type { Handlers } from "./handlers.js";

interface Dependencies {
  committer: Committer;
  queries: Pick<Queries, "checkpoint">;
  agents: Pick<AgentRegistry, "require">;
  sessions: SessionRegistry;
  handshakes: Pick<Handshakes, "after">;
  outbound: Outbound;
  ownership: Pick<Ownership, "takeIfOwnerless">;
  recovery: Recovery;
  deliveries: Deliveries;
}

export function turnMethods(dependencies: Dependencies) {
  const { committer, queries, agents, sessions, handshakes, outbound, ownership, recovery, deliveries } = dependencies;

  async function recover(params: ParamsOf<"recover">, caller: Caller): Promise<ResultOf<"recover">> {
    const { sessionId, agentId, launch, mcpServers, handshake, handoff } = params;
    const session = sessions.require(sessionId);
    if (session.agent && !needsRecovery(session)) {
      checkCustody(caller, session.agent);
      ownership.takeIfOwnerless(session.agent, caller);
      return { mode: "live", agentId: session.agent.id, sessionId, note: "the session is on a live agent" };
    }
    // A recovery that is under way may fail for want of what this caller brings.
    const mayDoBetter = session.recovery && (handoff || launch || mcpServers);
    try {
      const recovered = await recovery.recover(session, { caller, agentId, launch, mcpServers, handshake, handoff });
      return committer.committed(recovered, session);
    } catch (error) {
      if (!mayDoBetter) throw error;
      return recover(params, caller);
    }
  }

  return {
    prompt({ agentId, sessionId, prompt, meta, extra }, caller) {
      const agent = owned(caller, agents.require(agentId));
      const { actor } = caller;
      return handshakes.after(agent, actor, () => {
        const session = outbound.sessionToPrompt(agent, sessionId, actor);
        const callId = agent.freeRequestId();
        const result = session.calls.add(callId, { prompt, meta, extra, actor });
        session.apply({ type: "prompt", callId }, actor);
        return result;
      });
    },
    cancel({ agentId, sessionId, shared, killAfterMs, reason, queue }, caller) {
      const agent = agentId === undefined ? sessions.require(sessionId).agent : agents.require(agentId);
      if (!agent) return null;
      if (!shared) owned(caller, agent);
      const { actor } = caller;
      return inOrder(agent, () => {
        const session = sessions.findOn(agent, sessionId);
        committer.bypass(() => {
          if (session) session.applyOrThrow({ type: "cancel", killAfterMs, reason, queue }, actor);
          else outbound.send(agent, { message: acpNotification(Acp.cancel, { sessionId }), actor });
        });
        return null;
      });
    },
    deliver: (params, caller) => deliveries.deliver(params, caller),
    async withdraw({ sessionId, deliveryId, shared }, caller) {
      const session = shared ? sessions.require(sessionId) : sessions.requireInCustody(caller, sessionId);
      const wasQueued = session.state.queue.some((item) => isDelivery(item) && item.id === deliveryId);
      await session.perform({ type: "withdraw", deliveryId }, caller.actor);
      return wasQueued;
    },
    pause: ({ sessionId, paused }, caller) =>
      sessions.requireInCustody(caller, sessionId).perform({ type: "pause", paused }, caller.actor),
    recover,
    checkpoint(params) {
      committer.flush();
      const checkpoint = queries.checkpoint(params);
      const outage = committer.outageRefusal();
      if (outage) throw outage;
      return checkpoint;
    },
  } satisfies Partial<Handlers>;
}
