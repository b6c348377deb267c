// A frame from a host, by any route, on its way to an agent.
import { Acp, acpRequest, isAboutSession, reopensSession, sessionIdOf } from "../protocol/acp.js";
import { invalidParams, refusal } from "../protocol/errors.js";
import { kindOf } from "../protocol/frame.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { hasWaitingContext, isDelivery, turnRefusal } from "../runstate/queue.js";
import { Entries } from "../store/entries.js";
import type { Agent, Answer } from "./agent.js";
import { attach, rememberOrigin, sessionElsewhere } from "./attachment.js";
import type { Core } from "./core.js";
import type { Session } from "./session.js";
import { transmit } from "./transmit.js";

const MAX_UNANSWERED_REQUESTS = 10_000;

export interface HostFrame {
  message: JsonObject;
  line?: string;
  actor: string;
  onAnswer?: (answer: Answer) => void;
}

export function checkRequestId(agent: Agent, id: unknown): void {
  if (agent.sent.has(id)) throw invalidParams(`the request id ${JSON.stringify(id)} is still unanswered`);
  if (agent.sent.size >= MAX_UNANSWERED_REQUESTS) {
    throw refusal("too_many_requests", `agent ${agent.id} has ${MAX_UNANSWERED_REQUESTS} unanswered requests; stop it`);
  }
}

/** Throws unless the session may have another turn. */
export function checkTurnAllowed(core: Core, session: Session | undefined): void {
  const refused = core.committer.outageRefusal() ?? (session && turnRefusal(session.state, session.context()));
  if (refused) throw refused;
}

/** Finds or makes the session that a frame names, and puts it on the agent if that is what the frame means. */
export function sessionFor(core: Core, agent: Agent, sessionId: string, method: string): Session {
  const session = core.sessions.findOrCreate(sessionId);
  if (session.agent === agent) return session;
  const isAbout = isAboutSession(method);
  if (session.agent && !isAbout) throw sessionElsewhere(session);
  const { listed, queue } = session.state;
  if (method === Acp.prompt && queue.some(isDelivery)) {
    throw refusal("unknown_session", `session ${sessionId} is not open on agent ${agent.id}; recover or load it first`);
  }
  if (reopensSession(method)) {
    // Counted before it is attached, or its line would start at once.
    session.reopenings++;
    attach(agent, session, { listed: false });
    session.reopenings--;
  } else if (method === Acp.prompt || !(listed || isAbout)) {
    attach(agent, session, { listed: true });
    if (!session.get(Entries.origin)) rememberOrigin(core, agent, session, {});
  } else agent.noteAskedAbout(sessionId);
  return session;
}

function sendResponse(core: Core, agent: Agent, frame: HostFrame): void {
  const request = agent.incoming.get(frame.message.id);
  const session = request?.sessionId === undefined ? undefined : agent.sessions.get(request.sessionId);
  const recorded = transmit(core, agent, { ...frame, session });
  if (request) agent.incoming.close(request.id);
  session?.apply({ type: "frame", frame: recorded.frame, message: frame.message });
}

/** Throws, having done nothing, if the frame may not be sent. */
export function sendFrame(core: Core, agent: Agent, frame: HostFrame): void {
  if (agent.exitError) throw agent.exitError;
  const { message, actor, onAnswer } = frame;
  const kind = kindOf(message);
  if (kind === "response") {
    sendResponse(core, agent, frame);
    return;
  }
  const method = String(message.method);
  const isPrompt = kind === "request" && method === Acp.prompt;
  const withdrawn = method === Acp.cancelRequest ? agent.sent.get(asObject(message.params).requestId) : undefined;
  const sessionId = withdrawn?.sessionId ?? sessionIdOf(message.params);
  if (kind === "request") checkRequestId(agent, message.id);
  if (isPrompt && sessionId !== undefined) checkTurnAllowed(core, core.sessions.findOrCreate(sessionId));

  const wasOnAgent = sessionId !== undefined && agent.sessions.has(sessionId);
  const session = sessionId === undefined ? undefined : sessionFor(core, agent, sessionId, method);
  const isOnAgent = session?.agent === agent;
  if (session && isPrompt && hasWaitingContext(session.state)) {
    session.apply({ type: "rawPrompt", message, actor });
    Object.assign(agent.sent.get(message.id) ?? {}, { onAnswer, isRaw: frame.line !== undefined });
    return;
  }
  const tellsHistory = reopensSession(method) || (method === Acp.fork && !session?.state.turn);
  const isReopening = kind === "request" && isOnAgent && tellsHistory;
  const request = { onAnswer, isReopening, isOpening: isReopening && !wasOnAgent };
  const recorded = transmit(core, agent, { ...frame, session, request });
  if (!session || !isOnAgent) return;
  if (isReopening) session.reopenings++;
  session.apply({ type: "frame", frame: recorded.frame, message });
}

/** Settles a promise with an agent's answer once that is committed. */
export function answered(core: Core, ask: (onAnswer: (answer: Answer) => void) => void): Promise<unknown> {
  return new Promise((resolve, reject) =>
    ask((answer) =>
      core.committer.afterCommit(() => ("error" in answer ? reject(answer.error) : resolve(answer.result))),
    ),
  );
}

export function request(
  core: Core,
  agent: Agent,
  { method, params, actor, id }: { method: string; params: unknown; actor: string; id?: RequestId | undefined },
): Promise<unknown> {
  const message = acpRequest(id ?? agent.freeId(), method, params);
  return answered(core, (onAnswer) => sendFrame(core, agent, { message, actor, onAnswer }));
}
