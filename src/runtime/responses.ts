// An agent's responses, and what follows from them: sessions opened and closed, providers and options set.
import {
  Acp,
  acpFailure,
  endsSession,
  hasFailed,
  makesSession,
  reopensSession,
  replaysFromStart,
  sessionIdOf,
} from "../protocol/acp.js";
import type { AgentMessage } from "../protocol/agent-line.js";
import { agentError, type RuntimeError, refusal } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { catalogAfterResult, EMPTY_CATALOG, setsCatalog } from "../runstate/catalog.js";
import { Entries } from "../store/entries.js";
import type { Agent, SentRequest } from "./agent.js";
import { attach, close, rememberOrigin, sessionElsewhere } from "./attachment.js";
import type { Core } from "./core.js";
import { decideHeldFrames } from "./inbound.js";
import type { Session } from "./session.js";
import { record } from "./transmit.js";

/** An agent that rejects a key may quote it. */
function withoutSecrets(agent: Agent, frame: AgentMessage): AgentMessage {
  const { error } = frame.message;
  const masked = agent.mask.value(error);
  if (JSON.stringify(masked) === JSON.stringify(error)) return frame;
  const message = { ...frame.message, error: masked };
  return { kind: frame.kind, line: JSON.stringify(message), message };
}

/** The session that a successful `session/new` or fork names, put on the agent, or why it cannot be. */
function sessionMade(core: Core, agent: Agent, { method }: SentRequest, result: unknown): Session | RuntimeError {
  const sessionId = sessionIdOf(result);
  if (sessionId === undefined) return refusal("invalid_response", `the agent's result of ${method} has no sessionId`);
  const session = core.sessions.findOrCreate(sessionId);
  if (session.agent && session.agent !== agent) return sessionElsewhere(session);
  if (session.recovery) return refusal("cannot_resume", `the agent gave the id ${sessionId} to a new session again`);
  decideHeldFrames(core, agent, session, true);
  if (!session.state.listed) session.reopenings = 0;
  if (!session.agent) attach(agent, session, { listed: false });
  return session;
}

function closeUnconfirmed(core: Core, agent: Agent): void {
  const pending = [...agent.sent.values()];
  if (pending.some(({ method }) => makesSession(method))) return;
  for (const session of agent.sessions.values()) {
    if (session.state.listed || pending.some(({ sessionId }) => sessionId === session.id)) continue;
    decideHeldFrames(core, agent, session, false);
    close(session);
  }
}

function providerSet(core: Core, agent: Agent, params: JsonObject): void {
  agent.provider = asString(params.providerId) ?? agent.provider;
  agent.providerRevision = (agent.providerRevision ?? 0) + 1;
  agent.providerSettings.delete(params.providerId);
  agent.providerSettings.set(params.providerId, params);
  for (const session of agent.sessions.values()) if (session.state.listed) rememberOrigin(core, agent, session);
}

function succeeded(core: Core, agent: Agent, session: Session, request: SentRequest, result: unknown): void {
  const { method, sequence } = request;
  const params = asObject(request.params);
  if (setsCatalog(method)) {
    const catalog = session.get(Entries.catalog) ?? EMPTY_CATALOG;
    session.put(Entries.catalog, catalogAfterResult(catalog, method, params, result));
  }
  if (endsSession(method)) close(session);
  else if (makesSession(method) || reopensSession(method)) {
    rememberOrigin(core, agent, session, params);
    const isCursorIgnored = method === Acp.resume && agent.abilities?.protocolVersion === 1;
    const base = replaysFromStart(method, params) && !isCursorIgnored ? sequence : undefined;
    session.apply({ type: "opened", engine: agent.launch.engine, method, cwd: asString(params.cwd), base });
  }
}

export function receiveResponse(core: Core, agent: Agent, received: AgentMessage): void {
  const failed = hasFailed(received.message);
  const { kind, line, message } = failed ? withoutSecrets(agent, received) : received;
  const request = agent.sent.get(message.id);
  if (!request) {
    record(core, agent, { direction: "in", kind, line, message, session: undefined });
    return;
  }
  agent.sent.delete(message.id);
  const { method, isRaw } = request;
  const asked = request.sessionId === undefined ? undefined : core.sessions.find(request.sessionId);
  const isAskedHere = asked?.agent === agent;
  if (asked && isAskedHere) decideHeldFrames(core, agent, asked, !failed && reopensSession(method));

  const made = makesSession(method) && !failed ? sessionMade(core, agent, request, message.result) : asked;
  const [session, refused] = made instanceof Error ? [undefined, made] : [made, undefined];
  const recorded = record(core, agent, { direction: "in", kind, line, message, session });
  const isOverruled = isRaw && refused?.reason === "session_elsewhere";
  recorded.answers = { method, isRaw: isRaw && !isOverruled };
  if (isOverruled) {
    const failure = JSON.stringify(
      acpFailure(message.id, { code: refused.code, message: refused.message, data: refused.data }),
    );
    core.committer.afterCommit(() => core.observer.onRawAnswer(agent, failure));
  }

  if (session?.agent === agent) {
    session.heardAt = recorded.frame.recordedAt;
    session.apply({ type: "frame", frame: recorded.frame, message, answers: method });
    if (!failed) succeeded(core, agent, session, request, message.result);
    else if (request.isOpening) close(session);
  }
  if (asked?.agent === agent && request.isReopening && asked.reopenings > 0) {
    asked.reopenings--;
    asked.apply({ type: "tick" });
  }
  if (makesSession(method)) closeUnconfirmed(core, agent);
  if (method === Acp.setProvider && !failed) providerSet(core, agent, asObject(request.params));
  const error = failed ? agentError(message.error) : refused;
  request.onAnswer?.(error ? { error } : { result: message.result ?? null });
}
