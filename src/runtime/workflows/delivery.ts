// Stores a delivery in its session's queue, and wakes the session first if it has no agent.
import { randomUUID } from "node:crypto";
import { refusal } from "../../protocol/errors.js";
import type { ParamsOf, ResultOf } from "../../protocol/generated/types.js";
import { queueRefusal } from "../../runstate/queue.js";
import { Entries } from "../../store/entries.js";
import { inOrder } from "../agents/handshake.js";
import { type Caller, checkCustody } from "../agents/owners.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";
import type { Ownership } from "./ownership.js";
import { needsRecovery, type Recovery } from "./recovery.js";

type Receipt = ResultOf<"deliver">;

interface Dependencies {
  committer: Pick<Committer, "committed">;
  agents: Pick<AgentRegistry, "aboutToReopen">;
  sessions: Pick<SessionRegistry, "require">;
  outbound: Pick<Outbound, "checkTurnAllowed">;
  ownership: Pick<Ownership, "takeIfOwnerless">;
  recovery: Recovery;
}

function receiptOf(session: Session, deliveryId: string): Receipt | undefined {
  const { turnState, stopReason } = session.get(Entries.delivery, deliveryId) ?? {};
  return turnState && { deliveryId, turnState, ...(stopReason !== undefined && { stopReason }) };
}

export class Deliveries {
  constructor(private readonly dependencies: Dependencies) {}

  /** `hasWoken` bounds it to one wake, should the agent die again at once. */
  async deliver(params: ParamsOf<"deliver">, caller: Caller, hasWoken = false): Promise<Receipt> {
    const { committer, agents, sessions, outbound, ownership, recovery } = this.dependencies;
    const { sessionId, prompt, meta, shared, mode = "followUp", deliveryId = randomUUID() } = params;
    const reopener = agents.aboutToReopen(sessionId);
    if (reopener) return inOrder(reopener, () => this.deliver(params, caller, hasWoken));
    const session = sessions.require(sessionId);
    if (!shared && !needsRecovery(session)) checkCustody(caller, session.agent);
    const earlier = receiptOf(session, deliveryId);
    if (earlier) return committer.committed({ ...earlier, duplicate: true }, session);
    outbound.checkTurnAllowed(mode === "passive" ? undefined : session);
    const full = queueRefusal(session.state);
    if (full) throw full;
    if (needsRecovery(session) && !hasWoken) {
      const recovered = await recovery.recover(session, { caller, isWake: true, shared });
      if (recovered.sessionId === sessionId) return this.deliver(params, caller, true);
      // It joined somebody's handoff. Stored here it would never run, and stored there a retry would not find it.
      throw refusal(
        "cannot_resume",
        `session ${sessionId} was handed off meanwhile; deliver to ${recovered.sessionId}`,
      );
    }
    if (!shared) ownership.takeIfOwnerless(session.agent, caller);
    const { actor } = caller;
    const stored = session.perform({ type: "deliver", deliveryId, mode, payload: { prompt, meta, actor } }, actor);
    const receipt = receiptOf(session, deliveryId) as Receipt;
    await stored;
    return receipt;
  }
}
