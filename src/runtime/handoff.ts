// Moves a conversation into a new session. The new agent is told the story; it does not have the old one's memory.
import { Acp, sessionIdOf } from "../protocol/acp.js";
import { refusal } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { Entries } from "../store/entries.js";
import { readTranscript } from "../store/transcript.js";
import { HANDOFF_ITEMS, handoffContextOf } from "../transcript/handoff-context.js";
import type { Agent } from "./agent.js";
import type { Core } from "./core.js";
import { request } from "./outbound.js";
import type { Session } from "./session.js";

export async function openSuccessor(core: Core, agent: Agent, old: Session, openParams: JsonObject): Promise<Session> {
  // A host may have chosen the old session's id through its metadata.
  const { sessionId: _, ...meta } = asObject(openParams._meta);
  const params = { ...openParams, cwd: old.state.cwd, ...(openParams._meta !== undefined && { _meta: meta }) };
  const result = await request(core, agent, { method: Acp.newSession, params, actor: RUNTIME_ACTOR });
  const successor = agent.sessions.get(sessionIdOf(result) ?? "");
  if (successor?.state.reusableDraft) return successor;
  throw agent.exitError ?? refusal("cannot_resume", "the agent gave the new session the id of a stored one");
}

/** Both sessions change in one commit, so a crash leaves the queue in exactly one of them. Returns the note. */
export function handOff(core: Core, old: Session, successor: Session, why: string): string {
  core.committer.flush();
  const outage = core.committer.outageRefusal();
  if (outage) throw outage;
  const { items } = readTranscript(core.journal, old.log, { limit: HANDOFF_ITEMS });
  const handoffContext = [...(old.state.hasHandoffContext ? old.handoffContext() : []), ...handoffContextOf(items)];
  const told = handoffContext.length > 0 ? "is told the transcript with its first prompt" : "has nothing to be told";
  const note = `${why}; the new session ${successor.id} continues ${old.id} and ${told}`;

  // Ended ones move too, so that a retry is still known for one.
  for (const delivery of Entries.delivery.all(core.journal, old.log)) {
    const { deliveryId, payload } = delivery;
    successor.put(Entries.delivery, delivery, deliveryId);
    if (payload) old.put(Entries.delivery, { deliveryId, turnState: "ended", stopReason: "handoff" }, deliveryId);
  }
  if (handoffContext.length > 0) successor.put(Entries.handoffContext, handoffContext);
  successor.apply({ type: "recovered", mode: "handoff", note });
  successor.apply({ type: "takeOver", from: old.state, hasHandoffContext: handoffContext.length > 0 });
  old.apply({ type: "handOver", to: successor.id, note });
  return note;
}
