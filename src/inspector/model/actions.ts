// All that the page writes. None of it takes a session from its owner.
import type { AgentRequest } from "../../client/browser.js";
import { ignore } from "../../client/link/transport.js";
import type { DeliveryMode, JsonObject, ResultOf, RunState } from "../../protocol/generated/types.js";
import { client, persistently } from "./link.js";

/** The label is what the journal records as the actor. */
const AS_GUEST = { owner: "inspector", shared: true };

/** With its `deliveryId`, sending again after a lost link cannot make two of it. */
export function deliver(sessionId: string, text: string, mode: DeliveryMode): Promise<ResultOf<"deliver">> {
  const params = { ...AS_GUEST, sessionId, mode, deliveryId: crypto.randomUUID(), prompt: [{ type: "text", text }] };
  return persistently(() => client.call("deliver", params));
}

export const withdraw = (sessionId: string, deliveryId: string): Promise<boolean> =>
  client.call("withdraw", { ...AS_GUEST, sessionId, deliveryId });

export const cancel = ({ sessionId, agentId }: RunState): Promise<null> =>
  client.call("cancel", { ...AS_GUEST, sessionId, agentId: agentId ?? "" });

export const answer = ({ agentId }: RunState, { id, sequence }: AgentRequest, result: JsonObject): Promise<null> =>
  client.call("acpRespond", { ...AS_GUEST, agentId: agentId ?? "", id, sequence, result });

export const dismiss = (sessionId: string): Promise<null> => client.call("stopSession", { sessionId });

export const markRead = ({ sessionId, version }: RunState): Promise<null> =>
  client.call("markRead", { sessionId, version });

/** Recovering makes the caller the owner, so the agent is let go at once, for its app or editor to attach. */
export async function recover(sessionId: string, handoff: boolean): Promise<ResultOf<"recover">> {
  const { owner } = AS_GUEST;
  try {
    return await client.call("recover", { owner, sessionId, handoff });
  } finally {
    // If the link was lost, the runtime has released the agent already.
    await client.call("detachOwner", { owner }).catch(ignore);
  }
}
