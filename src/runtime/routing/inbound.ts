// An agent's notifications and requests: which session each belongs to, and what it does there.
import { Acp, acpFailure, isQuestion, makesSession, sessionIdOf, updateOf } from "../../protocol/acp.js";
import type { AgentMessage } from "../../protocol/agent-line.js";
import { ErrorCode } from "../../protocol/errors.js";
import { AGENT_ACTOR, RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { JsonObject, RequestId } from "../../protocol/generated/types.js";
import { asObject, asString } from "../../protocol/json.js";
import { catalogAfterUpdate, changesCatalog } from "../../runstate/catalog.js";
import { requestCancelled } from "../../runstate/requests.js";
import type { Agent } from "../agents/agent.js";
import { unattendedFailure } from "../agents/owners.js";
import { record, transmit } from "../agents/recording.js";
import type { Committer } from "../commit/committer.js";
import { bind } from "../sessions/binding.js";
import { updateCatalog } from "../sessions/catalog.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Verdict } from "../sessions/replay-window.js";
import type { Session } from "../sessions/session.js";
import type { Outbound } from "./outbound.js";

/** The most sessions that one agent may have by announcing subagents. Frames of further ones go to the agent's own log. */
const MAX_SESSIONS_OF_AN_AGENT = 10_000;
/** The most ancestors that a subagent's session may have. Frames of deeper ones go to the agent's own log too. */
const MAX_SUBAGENT_DEPTH = 32;
/** How many more unconfirmed sessions an agent may write to than it has requests that could confirm them. */
const SPARE_UNCONFIRMED_SESSIONS = 16;
/** Keeps open the replay window of a fork whose id no response has named yet. */
const UNNAMED_FORK = Symbol("unnamed fork");

const depthOf = ({ parent }: Session): number => (parent ? depthOf(parent) + 1 : 0);

export class Inbound {
  constructor(
    private readonly sessions: SessionRegistry,
    private readonly outbound: Pick<Outbound, "send">,
    private readonly committer: Pick<Committer, "wait">,
  ) {}

  receive(agent: Agent, frame: AgentMessage): void {
    const session = this.#sessionOf(agent, frame);
    if (session?.agent === agent) session.isPresumed = false;
    if (frame.kind === "request") this.#receiveRequest(agent, session ?? this.#presumedParent(agent, frame), frame);
    else if (!session) this.#receiveWithoutSession(agent, frame);
    else if (session.agent !== agent) {
      const isReplay = agent.sent.all().some((sent) => sent.method === Acp.fork && sent.sessionId === session.id);
      this.#receiveNotification(agent, session, { frame, isReplay });
    } else if (!session.isReplaying) this.#receiveNotification(agent, session, { frame, isReplay: false });
    else {
      const verdicts = session.replay.admit(frame, session.state.turn !== null);
      for (const verdict of verdicts) this.#receiveNotification(agent, session, verdict);
    }
  }

  /** Journals the frames that the session's replay window holds, before any frame that must follow them. */
  releaseHeld(agent: Agent, session: Session, heldState: "present" | "history"): void {
    for (const verdict of session.replay.release(heldState)) this.#receiveNotification(agent, session, verdict);
  }

  /** An agent writes only to sessions that it made, was asked about, or announced as its subagents'. */
  #sessionOf(agent: Agent, { kind, message: { method, params } }: AgentMessage): Session | undefined {
    const sessionId =
      method === Acp.cancelRequest ? agent.incoming.sessionIdOf(asObject(params).requestId) : sessionIdOf(params);
    if (sessionId === undefined) return undefined;
    const own = this.sessions.findOn(agent, sessionId);
    if (own) return own;
    if (!agent.wasAskedAbout(sessionId)) return this.#announcedEarly(agent, sessionId);
    return kind === "notification" ? this.sessions.find(sessionId) : undefined;
  }

  /** Updates for a new session can come before the response that names it. */
  #announcedEarly(agent: Agent, sessionId: string): Session | undefined {
    const makers = agent.sent.all().filter(({ method }) => makesSession(method));
    if (makers.length === 0) return undefined;
    const unconfirmed = this.sessions.allOn(agent).filter(({ state }) => !state.listed);
    if (unconfirmed.length >= agent.sent.ids.size + SPARE_UNCONFIRMED_SESSIONS) return undefined;
    const session = this.sessions.findOrCreate(sessionId);
    if (session.agent || session.state.listed) return undefined;
    bind(agent, session, { listed: false, actor: AGENT_ACTOR });
    if (makers.every(({ method }) => method === Acp.fork)) session.replay.open(UNNAMED_FORK);
    return session;
  }

  /** Where a question of a subagent that was never announced shows to a person: in the one session that is at work. */
  #presumedParent(agent: Agent, { message: { method, params } }: AgentMessage): Session | undefined {
    const sessionId = sessionIdOf(params);
    if (!isQuestion(method as string) || sessionId === undefined || agent.wasAskedAbout(sessionId)) return undefined;
    const working = this.sessions.allOn(agent).filter(({ state, parent }) => state.turn && !parent);
    return working.length === 1 ? working[0] : undefined;
  }

  #receiveWithoutSession(agent: Agent, { kind, line, message, series }: AgentMessage): void {
    record(agent, { direction: "in", kind, line, message, series, session: undefined });
    const id = message.method === Acp.cancelRequest ? asObject(message.params).requestId : undefined;
    if (agent.incoming.get(id)) this.outbound.send(agent, { message: requestCancelled(id), actor: RUNTIME_ACTOR });
  }

  #receiveNotification(agent: Agent, session: Session, { frame, isReplay }: Verdict): void {
    const { kind, line, message, series } = frame;
    const recorded = record(agent, { direction: "in", kind, line, message, series, session, replay: isReplay });
    if (recorded.frame.aside) return;
    session.heardAt = agent.lastFrameAt;
    session.apply({ type: "frame", frame: recorded.frame, message }, AGENT_ACTOR);
    const update = updateOf(message);
    if (update.sessionUpdate === "subagent_update") this.#followSubagent(agent, session, update, isReplay);
    else if (changesCatalog(update)) {
      updateCatalog(session, AGENT_ACTOR, (catalog) => ({
        ...catalogAfterUpdate(catalog, update),
        ...(session.isReplaying && { choices: catalog.choices }),
      }));
    }
  }

  #followSubagent(agent: Agent, parent: Session, update: JsonObject, isReplay: boolean): void {
    const sessionId = sessionIdOf(update);
    if (sessionId === undefined) return;
    const hasRoom = agent.sessions.size < MAX_SESSIONS_OF_AN_AGENT && depthOf(parent) < MAX_SUBAGENT_DEPTH;
    if (!agent.sessions.has(sessionId) && hasRoom) {
      const child = this.sessions.findOrCreate(sessionId);
      const isFree = !child.agent && (!child.state.listed || child.state.parentSessionId === parent.id);
      if (isFree) bind(agent, child, { listed: true, parent, actor: AGENT_ACTOR });
    }
    const child = this.sessions.findOn(agent, sessionId);
    const report = asObject(isReplay ? undefined : update.state);
    const [title, cwd] = [asString(update.title), asString(update.cwd)];
    if (child?.parent === parent) child.apply({ type: "subagentReport", report, title, cwd }, AGENT_ACTOR);
  }

  #receiveRequest(agent: Agent, session: Session | undefined, { kind, line, message }: AgentMessage): void {
    const [id, method] = [message.id as RequestId, message.method as string];
    const superseded = agent.incoming.get(id);
    if (superseded?.sequence !== undefined) {
      const input = { type: "requestSuperseded", sequence: superseded.sequence } as const;
      this.sessions.findOn(agent, superseded.sessionId)?.apply(input, AGENT_ACTOR);
    }
    agent.incoming.close(id);
    if (session) this.releaseHeld(agent, session, "present");

    const recorded = record(agent, { direction: "in", kind, line, message, session });
    const { sequence } = recorded.frame;
    if (!session && isQuestion(method) && sessionIdOf(message.params) === undefined)
      agent.lastQuestionSequence = sequence;
    const failure = agent.incoming.hasRoomFor(line.length)
      ? unattendedFailure(agent, method, session?.id)
      : { code: ErrorCode.internal, message: "too many requests are open" };
    if (failure) transmit(agent, { message: acpFailure(id, failure), actor: RUNTIME_ACTOR, session });
    else if (session) {
      session.heardAt = agent.lastFrameAt;
      session.apply({ type: "frame", frame: recorded.frame, message }, AGENT_ACTOR);
    }
    recorded.isSettled = session
      ? !session.state.requests.some((open) => open.sequence === sequence)
      : Boolean(failure);
    if (recorded.isSettled) return;
    const request = { id, method, params: message.params ?? null, ...(session && { sessionId: session.id, sequence }) };
    this.committer.wait({ onCommitted: agent.incoming.open(request, line.length) }, session ?? agent);
  }
}
