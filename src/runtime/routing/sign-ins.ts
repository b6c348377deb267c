// What follows from a sign-in, a logout or a provider setting that an agent has accepted.
import { Acp, canClose } from "../../protocol/acp.js";
import { asObject, asString } from "../../protocol/json.js";
import { hasCredentials, isLogin, isLogout, isTerminalSignIn, slotOf } from "../../protocol/sign-ins.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import type { SentRequest } from "../agents/sent-requests.js";
import { rememberSignIns, type SecretCache } from "../sessions/origin.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";

export interface SignInDependencies {
  sessions: SessionRegistry;
  secrets: SecretCache;
  /** Has the agent open the session anew, and then releases its queue. */
  refresh(session: Session, actor: string): void;
}

/** It was opened without a sign-in that it once had. */
const isOnOtherAccount = (session: Session): boolean =>
  session.get(Entries.origin)?.lost !== undefined ||
  session.state.queue.some(({ heldFor }) => heldFor === "other_account");

export function followSignIn(
  { sessions, secrets, refresh }: SignInDependencies,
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
  // Hosts send a bare method id as a matter of course. That does not stand in for a key or a gateway.
  const choosesAccount = !isLogin(method) || neededPerson || hasCredentials({ method, params });
  if (choosesAccount) agent.chosenSlots.add(slot);
  const isUndoing = isLogout(method) || method === Acp.disableProvider;
  // An attempt to open a session may yet fail, and must then have left no mark.
  const opening = new Set(agent.sent.all().flatMap(({ isBinding, sessionId }) => (isBinding ? sessionId : [])));
  for (const session of sessions.allOn(agent)) {
    if (!session.state.listed || opening.has(session.id)) continue;
    const wasOnOtherAccount = isOnOtherAccount(session);
    const isWhole = rememberSignIns(secrets, agent, session, choosesAccount ? slot : undefined);
    if (isUndoing) continue;
    const isBack = wasOnOtherAccount && isWhole && choosesAccount;
    // Claude applies a sign-in only to the sessions that it opens afterwards.
    if (isBack && isLogin(method) && canClose(agent.handshake?.result)) refresh(session, actor);
    else session.apply({ type: "signedIn", isBack }, actor);
  }
}
