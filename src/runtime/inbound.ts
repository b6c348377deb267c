// An agent's notifications and requests: which session each belongs to, and whether it is history told again.
import { Acp, acpFailure, makesSession, sessionIdOf, updateOf } from "../protocol/acp.js";
import type { AgentMessage } from "../protocol/agent-line.js";
import { ErrorCode } from "../protocol/errors.js";
import { RUNTIME_ACTOR } from "../protocol/frame.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { catalogAfterUpdate, changesCatalog, EMPTY_CATALOG } from "../runstate/catalog.js";
import { requestCancelled } from "../runstate/requests.js";
import { Entries } from "../store/entries.js";
import type { Agent } from "./agent.js";
import { attach } from "./attachment.js";
import type { Core } from "./core.js";
import { sendFrame } from "./outbound.js";
import { unattendedFailure } from "./owners.js";
import type { Session } from "./session.js";
import { record, transmit } from "./transmit.js";

/** Those that an agent brings into being by naming them. Past it, their frames go in the agent's log. */
const MAX_SESSIONS_OF_AN_AGENT = 10_000;
const MAX_UNDECIDED_FRAMES = 16;

/** Updates for a new session can come before the response that names it. */
function announcedEarly(core: Core, agent: Agent, sessionId: string): Session | undefined {
  const makers = [...agent.sent.values()].filter(({ method }) => makesSession(method));
  const unconfirmed = [...agent.sessions.values()].filter(({ state }) => !state.listed);
  if (makers.length === 0 || unconfirmed.length >= agent.sent.size + MAX_UNDECIDED_FRAMES) return undefined;
  const session = core.sessions.findOrCreate(sessionId);
  if (session.agent || session.state.listed) return undefined;
  attach(agent, session, { listed: false });
  if (makers.every(({ method }) => method === Acp.fork)) session.reopenings = 1;
  return session;
}

/** An agent writes only to sessions that it made, was asked about, or announced as its subagents'. */
function sessionOf(core: Core, agent: Agent, { kind, message }: AgentMessage): Session | undefined {
  const { method, params } = message;
  const sessionId =
    method === Acp.cancelRequest ? agent.incoming.sessionIdOf(asObject(params).requestId) : sessionIdOf(params);
  if (sessionId === undefined) return undefined;
  const own = agent.sessions.get(sessionId);
  if (own) return own;
  if (!agent.wasAskedAbout(sessionId)) return announcedEarly(core, agent, sessionId);
  return kind === "notification" ? core.sessions.find(sessionId) : undefined;
}

function followSubagent(core: Core, agent: Agent, parent: Session, update: JsonObject, isReplay: boolean): void {
  const sessionId = sessionIdOf(update);
  if (sessionId === undefined) return;
  if (!agent.sessions.has(sessionId) && agent.sessions.size < MAX_SESSIONS_OF_AN_AGENT) {
    const child = core.sessions.findOrCreate(sessionId);
    const isFree = !child.agent && (!child.state.listed || child.state.parentSessionId === parent.id);
    if (isFree) attach(agent, child, { listed: true, parent });
  }
  const child = agent.sessions.get(sessionId);
  const report = asObject(isReplay ? undefined : update.state);
  const [title, cwd] = [asString(update.title), asString(update.cwd)];
  if (child?.parent === parent) child.apply({ type: "subagentReport", report, title, cwd });
}

function receiveNotification(core: Core, agent: Agent, session: Session, frame: AgentMessage, replay: boolean): void {
  const { kind, line, message, series } = frame;
  const recorded = record(core, agent, { direction: "in", kind, line, message, series, session, replay });
  if (recorded.frame.aside) return;
  session.heardAt = recorded.frame.recordedAt;
  session.apply({ type: "frame", frame: recorded.frame, message });
  const update = updateOf(message);
  if (update.sessionUpdate === "subagent_update") followSubagent(core, agent, session, update, replay);
  else if (changesCatalog(update)) {
    const isReopening = session.isReopening || session.recovery !== undefined;
    session.put(
      Entries.catalog,
      catalogAfterUpdate(session.get(Entries.catalog) ?? EMPTY_CATALOG, update, isReopening),
    );
  }
}

/** A state update that the response follows is the session's present state. One that more history follows is not. */
export function decideHeldFrames(core: Core, agent: Agent, session: Session, isClosing: boolean): void {
  for (const [index, frame] of session.undecided.splice(0).entries()) {
    receiveNotification(core, agent, session, frame, !isClosing || index > 0);
  }
}

const tellsNoHistory = (update: JsonObject): boolean =>
  changesCatalog(update) ||
  ["usage_update", "session_info_update", "replay_complete"].includes(update.sessionUpdate as string);

function receiveWhileReopening(core: Core, agent: Agent, session: Session, frame: AgentMessage): void {
  const update = updateOf(frame.message);
  const { undecided, state, reopenings } = session;
  if (undecided.length > 0 && undecided.length < MAX_UNDECIDED_FRAMES && tellsNoHistory(update)) {
    undecided.push(frame);
    return;
  }
  decideHeldFrames(core, agent, session, false);
  const isState = update.sessionUpdate === "state_update";
  // An open turn would never end if its `idle` were taken for history.
  if (isState && state.turn) receiveNotification(core, agent, session, frame, false);
  else if (isState && reopenings > 0) undecided.push(frame);
  else receiveNotification(core, agent, session, frame, frame.message.method === Acp.update);
}

function receiveRequest(core: Core, agent: Agent, session: Session | undefined, frame: AgentMessage): void {
  const { kind, line, message } = frame;
  const [id, method] = [message.id as RequestId, message.method as string];
  const superseded = agent.incoming.get(id);
  if (superseded?.sessionId !== undefined) {
    const sequence = superseded.sequence as number;
    agent.sessions.get(superseded.sessionId)?.apply({ type: "requestSuperseded", sequence });
  }
  agent.incoming.close(id);
  if (session) decideHeldFrames(core, agent, session, true);

  const recorded = record(core, agent, { direction: "in", kind, line, message, session });
  const { sequence, recordedAt } = recorded.frame;
  const failure = agent.incoming.hasRoomFor(line.length)
    ? unattendedFailure(agent, method)
    : { code: ErrorCode.internal, message: "too many requests are open" };
  if (failure) transmit(core, agent, { message: acpFailure(id, failure), actor: RUNTIME_ACTOR, session });
  else if (session) {
    session.heardAt = recordedAt;
    session.apply({ type: "frame", frame: recorded.frame, message });
  }
  recorded.isSettled = session ? !session.state.requests.some((open) => open.sequence === sequence) : Boolean(failure);
  if (recorded.isSettled) return;
  const request = { id, method, params: message.params ?? null, ...(session && { sessionId: session.id, sequence }) };
  core.committer.afterCommit(agent.incoming.open(request, line.length));
}

export function receiveMessage(core: Core, agent: Agent, frame: AgentMessage): void {
  const { kind, line, message, series } = frame;
  const session = sessionOf(core, agent, frame);
  if (kind === "request") receiveRequest(core, agent, session, frame);
  else if (session && session.agent !== agent) {
    const isForking = [...agent.sent.values()].some(
      (sent) => sent.method === Acp.fork && sent.sessionId === session.id,
    );
    receiveNotification(core, agent, session, frame, isForking);
  } else if (session?.isReopening) receiveWhileReopening(core, agent, session, frame);
  else if (session) receiveNotification(core, agent, session, frame, false);
  else {
    record(core, agent, { direction: "in", kind, line, message, series, session });
    const id = message.method === Acp.cancelRequest ? asObject(message.params).requestId : undefined;
    if (agent.incoming.get(id)) sendFrame(core, agent, { message: requestCancelled(id), actor: RUNTIME_ACTOR });
  }
}
