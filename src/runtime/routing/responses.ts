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
} from "../../protocol/acp.js";
import type { AgentMessage } from "../../protocol/agent-line.js";
import { agentError, type RuntimeError, refusal } from "../../protocol/errors.js";
import { AGENT_ACTOR } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject, asString } from "../../protocol/json.js";
import { catalogAfterResult, setsCatalog } from "../../runstate/catalog.js";
import type { Agent } from "../agents/agent.js";
import { record } from "../agents/recording.js";
import type { SentRequest } from "../agents/sent-requests.js";
import { bind, close, sessionElsewhere } from "../sessions/binding.js";
import { updateCatalog } from "../sessions/catalog.js";
import { rememberOrigin, type SecretCache } from "../sessions/origin.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";
import type { Inbound } from "./inbound.js";

/** Answers a raw request in the agent's stead, after the next commit. */
export type AnswerRaw = (agent: Agent, response: JsonObject) => void;

/** An agent that rejects a key may quote it. */
function withoutSecrets(agent: Agent, frame: AgentMessage): AgentMessage {
  const { error } = frame.message;
  const masked = agent.mask.value(error);
  if (JSON.stringify(masked) === JSON.stringify(error)) return frame;
  const message = { ...frame.message, error: masked };
  return { kind: frame.kind, line: JSON.stringify(message), message };
}

export class Responses {
  constructor(
    private readonly sessions: SessionRegistry,
    private readonly secrets: SecretCache,
    private readonly inbound: Pick<Inbound, "releaseHeld">,
    private readonly answerRaw: AnswerRaw,
  ) {}

  receive(agent: Agent, received: AgentMessage): void {
    const failed = hasFailed(received.message);
    const { kind, line, message } = failed ? withoutSecrets(agent, received) : received;
    const request = agent.sent.take(message.id);
    if (!request) {
      record(agent, { direction: "in", kind, line, message, session: undefined });
      return;
    }
    const { method, isRaw } = request;
    const asked = request.sessionId === undefined ? undefined : this.sessions.find(request.sessionId);
    if (asked?.agent === agent) {
      this.inbound.releaseHeld(agent, asked, !failed && reopensSession(method) ? "present" : "history");
    }

    const made = makesSession(method) && !failed ? this.#sessionMade(agent, request, message.result) : asked;
    const [session, refused] = made instanceof Error ? [undefined, made] : [made, undefined];
    const recorded = record(agent, { direction: "in", kind, line, message, session });
    const isOverruled = isRaw && refused?.reason === "session_elsewhere";
    recorded.answers = { method, isRaw: isRaw && !isOverruled };
    if (isOverruled) {
      this.answerRaw(
        agent,
        acpFailure(message.id, { code: refused.code, message: refused.message, data: refused.data }),
      );
    }

    if (session?.agent === agent) {
      session.heardAt = agent.lastFrameAt;
      session.apply({ type: "frame", frame: recorded.frame, message, answers: method }, AGENT_ACTOR);
      if (!failed) this.#succeeded(agent, session, request, message.result);
      else if (request.isBinding) close(session, AGENT_ACTOR);
    }
    if (asked?.agent === agent && asked.replay.close(message.id)) asked.tick();
    if (makesSession(method)) this.#closeUnconfirmed(agent);
    if (method === Acp.setProvider && !failed) this.#providerSet(agent, asObject(request.params));
    const error = failed ? agentError(message.error) : refused;
    request.onAnswer?.({ ...(error ? { error } : { result: message.result ?? null }), log: session ?? agent });
  }

  /** The session that a successful `session/new` or fork names, bound to the agent, or why it cannot be. */
  #sessionMade(agent: Agent, { method, actor }: SentRequest, result: unknown): Session | RuntimeError {
    const sessionId = sessionIdOf(result);
    if (sessionId === undefined) return refusal("invalid_response", `the agent's result of ${method} has no sessionId`);
    const session = this.sessions.findOrCreate(sessionId);
    if (session.agent && session.agent !== agent) return sessionElsewhere(session);
    if (session.recovery) return refusal("cannot_resume", `the agent gave the id ${sessionId} to a new session again`);
    this.inbound.releaseHeld(agent, session, "present");
    if (!session.state.listed) session.replay.closeAll();
    if (!session.agent) bind(agent, session, { listed: false, actor });
    return session;
  }

  #succeeded(agent: Agent, session: Session, request: SentRequest, result: unknown): void {
    const { method, sequence, actor } = request;
    const params = asObject(request.params);
    if (setsCatalog(method)) {
      updateCatalog(session, actor, (catalog) => catalogAfterResult(catalog, method, params, result));
    }
    if (endsSession(method)) close(session, actor);
    else if (makesSession(method) || reopensSession(method)) {
      rememberOrigin(this.secrets, agent, session, params);
      const isCursorIgnored = method === Acp.resume && agent.abilities?.protocolVersion === 1;
      const base = replaysFromStart(method, params) && !isCursorIgnored ? sequence : undefined;
      session.apply({ type: "opened", engine: agent.launch.engine, method, cwd: asString(params.cwd), base }, actor);
    }
  }

  /** Closes the sessions that the agent wrote to early, once no request is left whose response could name them. */
  #closeUnconfirmed(agent: Agent): void {
    const pending = agent.sent.all();
    if (pending.some(({ method }) => makesSession(method))) return;
    for (const session of this.sessions.allOn(agent)) {
      const isConfirmable = pending.some(({ sessionId }) => sessionId === session.id);
      if (session.state.listed || isConfirmable || !session.agent) continue;
      this.inbound.releaseHeld(agent, session, "history");
      close(session, AGENT_ACTOR);
    }
  }

  #providerSet(agent: Agent, params: JsonObject): void {
    agent.provider = asString(params.providerId) ?? agent.provider;
    agent.providerRevision = (agent.providerRevision ?? 0) + 1;
    agent.providerSettings.delete(params.providerId);
    agent.providerSettings.set(params.providerId, params);
    for (const session of this.sessions.allOn(agent)) {
      if (session.state.listed) rememberOrigin(this.secrets, agent, session);
    }
  }
}
