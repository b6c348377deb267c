// What follows from a sign-in, a logout or a provider setting that an agent has accepted.
import { Acp } from "../../protocol/acp.js";
import { asObject, asString } from "../../protocol/json.js";
import { isLogout, isTerminalSignIn, slotOf } from "../../protocol/sign-ins.js";
import type { Agent } from "../agents/agent.js";
import type { SentRequest } from "../agents/sent-requests.js";
import { rememberSignIns, type SecretCache } from "../sessions/origin.js";
import type { SessionRegistry } from "../sessions/registry.js";

export function followSignIn(
  sessions: SessionRegistry,
  secrets: SecretCache,
  agent: Agent,
  request: SentRequest,
): void {
  const { method, sequence, actor } = request;
  const params = asObject(request.params);
  const slot = slotOf(method, params);
  if (slot === undefined) return;
  if (method === Acp.setProvider) {
    agent.provider = asString(params.providerId) ?? agent.provider;
    agent.providerRevision = (agent.providerRevision ?? 0) + 1;
  }
  if (isLogout(method)) secrets.signOut(agent.launch.engine, slot, agent.signIns.get(slot));
  agent.signIns.delete(slot);
  // An agent stores the sign-in that a person has gone through, and nobody would be there to go through it again.
  const neededPerson = agent.lastQuestionSequence > sequence || isTerminalSignIn(agent.handshake?.result, params);
  if (!isLogout(method) && !neededPerson) agent.signIns.set(slot, { slot, method, params });
  const isUndoing = isLogout(method) || method === Acp.disableProvider;
  for (const session of sessions.allOn(agent)) {
    const isWhole = session.state.listed && rememberSignIns(secrets, agent, session, slot);
    if (isWhole && !isUndoing) session.apply({ type: "signedIn" }, actor);
  }
}
