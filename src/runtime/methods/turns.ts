// Prompts, deliveries, cancels and recovery.
import { randomUUID } from "node:crypto";
import { Acp, acpNotification, canReopen } from "../../protocol/acp.js";
import { refusal } from "../../protocol/errors.js";
import type { ParamsOf, PromptResult, ResultOf } from "../../protocol/generated/types.js";
import { MAX_QUEUED_DELIVERIES } from "../../protocol/limits.js";
import { isDelivery, queueRefusal } from "../../runstate/queue.js";
import { Entries } from "../../store/entries.js";
import type { Caller, Core } from "../core.js";
import { afterHandshake, comingAgent, inOrder } from "../handshake.js";
import { checkTurnAllowed, sendFrame, sessionFor } from "../outbound.js";
import { checkCustody, ownedAgent, ownerFor, runningAgent, sessionInCustody, setOwner } from "../owners.js";
import { quiesce } from "../quiesce.js";
import { listedSession } from "../reading.js";
import { needsRecovery, recover } from "../recovery.js";
import type { Session } from "../session.js";
import type { Handlers } from "./handlers.js";

type Receipt = ResultOf<"deliver">;

function takeIfOwnerless(core: Core, caller: Caller, { agent }: Session): void {
  if (agent?.owner === "") setOwner(core, agent, ownerFor(caller));
}

function receiptOf(session: Session, deliveryId: string): Receipt | undefined {
  const { turnState, stopReason } = session.get(Entries.delivery, deliveryId) ?? {};
  return turnState && { deliveryId, turnState, ...(stopReason !== undefined && { stopReason }) };
}

/** `hasRecovered` bounds it to one recovery, should the agent die again at once. */
async function deliver(
  core: Core,
  params: ParamsOf<"deliver">,
  caller: Caller,
  hasRecovered = false,
): Promise<Receipt> {
  const { sessionId, prompt, meta, shared, mode = "followUp", deliveryId = randomUUID() } = params;
  const coming = comingAgent(core, sessionId);
  if (coming) return inOrder(coming, () => deliver(core, params, caller, hasRecovered));
  const session = core.sessions.require(sessionId);
  if (!shared && !needsRecovery(session)) checkCustody(caller, session.agent);
  const earlier = receiptOf(session, deliveryId);
  if (earlier) return core.committer.committed({ ...earlier, duplicate: true });
  checkTurnAllowed(core, mode === "passive" ? undefined : session);
  const full = queueRefusal(session.state);
  if (full) throw full;
  if (needsRecovery(session) && !hasRecovered) {
    const recovered = await recover(core, caller, session, { isImplicit: true, shared });
    if (recovered.sessionId === sessionId) return deliver(core, params, caller, true);
    // It joined somebody's handoff. Stored here it would never run, and stored there a retry would not find it.
    throw refusal("cannot_resume", `session ${sessionId} was handed off meanwhile; deliver to ${recovered.sessionId}`);
  }
  if (!shared) takeIfOwnerless(core, caller, session);
  const payload = { prompt, meta, actor: caller.actor };
  session.apply({ type: "deliver", deliveryId, mode, payload });
  return core.committer.committed(receiptOf(session, deliveryId) as Receipt);
}

async function recoverByHost(core: Core, params: ParamsOf<"recover">, caller: Caller): Promise<ResultOf<"recover">> {
  const { sessionId, agentId, launch, mcpServers, handshake, handoff } = params;
  const session = core.sessions.require(sessionId);
  if (session.agent && !needsRecovery(session)) {
    checkCustody(caller, session.agent);
    takeIfOwnerless(core, caller, session);
    return { mode: "live", agentId: session.agent.id, sessionId, note: "the session is on a live agent" };
  }
  // One that is under way may fail for want of what this caller brings.
  const mayDoBetter = session.recovery && (handoff || launch || mcpServers);
  const options = { agentId, launch, mcpServers, handshake, handoff };
  try {
    return core.committer.committed(await recover(core, caller, session, options));
  } catch (error) {
    if (!mayDoBetter) throw error;
    return recoverByHost(core, params, caller);
  }
}

export const turnMethods = {
  prompt(core, { agentId, sessionId, prompt, meta, extra }, caller) {
    const agent = ownedAgent(core, caller, agentId);
    return afterHandshake(core, agent, caller.actor, () => {
      checkTurnAllowed(core, core.sessions.findOrCreate(sessionId));
      const session = sessionFor(core, agent, sessionId, Acp.prompt);
      const callId = String(agent.freeId());
      return new Promise<PromptResult>((resolve, reject) => {
        session.calls.set(callId, { payload: { prompt, meta, extra, actor: caller.actor }, resolve, reject });
        session.apply({ type: "prompt", callId, actor: caller.actor });
      });
    });
  },
  cancel(core, { agentId, sessionId, shared, killAfterMs, reason, queue }, caller) {
    const agent = shared ? runningAgent(core, agentId) : ownedAgent(core, caller, agentId);
    const { actor } = caller;
    return inOrder(agent, () => {
      const session = agent.sessions.get(sessionId);
      core.committer.urgently(agent, () => {
        if (!session) sendFrame(core, agent, { message: acpNotification(Acp.cancel, { sessionId }), actor });
        session?.apply({ type: "cancel", actor, killAfterMs, reason, queue });
      });
      return null;
    });
  },
  deliver: (core, params, caller) => deliver(core, params, caller),
  queue(core, { sessionId }) {
    const { log, state } = listedSession(core, sessionId);
    const items = state.queue.flatMap(({ id: deliveryId, mode }) => {
      const prompt = mode === "call" ? undefined : Entries.delivery.get(core.journal, log, deliveryId)?.payload?.prompt;
      return mode === "call" || !prompt ? [] : [{ deliveryId, mode, prompt }];
    });
    return { paused: state.paused, capacity: MAX_QUEUED_DELIVERIES, items };
  },
  withdraw(core, { sessionId, deliveryId, shared }, caller) {
    const session = shared ? core.sessions.require(sessionId) : sessionInCustody(core, caller, sessionId);
    const wasQueued = session.state.queue.some((item) => isDelivery(item) && item.id === deliveryId);
    session.apply({ type: "withdraw", deliveryId });
    return core.committer.committed(wasQueued);
  },
  pause(core, { sessionId, paused }, caller) {
    sessionInCustody(core, caller, sessionId).apply({ type: "pause", paused });
    return core.committer.committed(null);
  },
  recover: recoverByHost,
  checkpoint(core, { sessionId }) {
    const { log, head, state } = listedSession(core, sessionId);
    const outage = core.committer.outageRefusal();
    if (outage) throw outage;
    const guarantee = canReopen(Entries.origin.get(core.journal, log)?.abilities ?? null) ? "native" : "handoff";
    return { sessionId, engine: state.engine, cwd: state.cwd, lastSequence: head.nextSequence - 1, guarantee };
  },
  quiesce: (core, { timeoutMs }) => quiesce(core, timeoutMs),
} satisfies Partial<Handlers>;
