// A frame from a host, by any route, on its way to an agent.
import {
  Acp,
  acpRequest,
  endsSession,
  isAboutSession,
  isSlashCommand,
  reopensSession,
  sessionIdOf,
} from "../../protocol/acp.js";
import { refusal } from "../../protocol/errors.js";
import { kindOf } from "../../protocol/frame.js";
import type { RequestId } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import { hasWaitingContext, isDelivery, turnRefusal } from "../../runstate/queue.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import { type OutgoingFrame, transmit } from "../agents/recording.js";
import type { Answer } from "../agents/sent-requests.js";
import type { Committer } from "../commit/committer.js";
import type { Writer } from "../commit/staging.js";
import { bind, sessionElsewhere } from "../sessions/binding.js";
import { checkAccount, rememberOrigin, type SecretCache } from "../sessions/origin.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";

export type HostFrame = Pick<OutgoingFrame, "message" | "line" | "actor" | "onBehalfOf" | "onAnswer" | "keepsBinding">;

interface AcpCall extends Pick<HostFrame, "actor" | "onBehalfOf" | "keepsBinding"> {
  method: string;
  params: unknown;
  id?: RequestId | undefined;
}

export class Outbound {
  constructor(
    private readonly sessions: SessionRegistry,
    private readonly secrets: SecretCache,
    private readonly committer: Pick<Committer, "wait" | "outageRefusal">,
  ) {}

  /** Throws unless the session may have another turn. */
  checkTurnAllowed(session: Session | undefined): void {
    const refused = this.committer.outageRefusal() ?? (session && turnRefusal(session.state, session.context()));
    if (refused) throw refused;
  }

  /** The session that is to get a prompt, bound to the agent. Throws if it may not have one. */
  sessionToPrompt(agent: Agent, sessionId: string, actor: string): Session {
    const session = this.sessions.findOrCreate(sessionId);
    this.checkTurnAllowed(session);
    this.#bindFor(agent, session, Acp.prompt, actor);
    return session;
  }

  /** Returns the log that the frame went in. Throws, having done nothing, if the frame may not be sent. */
  send(agent: Agent, frame: HostFrame): Writer {
    if (agent.exitError) throw agent.exitError;
    const { message, actor } = frame;
    const kind = kindOf(message);
    if (kind === "response") return this.#sendResponse(agent, frame) ?? agent;
    if (kind === "request") agent.sent.checkRoomFor(message.id);
    const isWithdrawal = message.method === Acp.cancelRequest;
    const withdrawn = isWithdrawal ? agent.sent.get(asObject(message.params).requestId) : undefined;
    const sessionId = withdrawn?.sessionId ?? sessionIdOf(message.params);
    if (sessionId === undefined) {
      transmit(agent, frame);
      return agent;
    }
    const isPrompt = kind === "request" && message.method === Acp.prompt;
    const session = isPrompt ? this.sessionToPrompt(agent, sessionId, actor) : this.sessions.findOrCreate(sessionId);
    if (isPrompt) this.#sendPrompt(agent, session, frame);
    else this.#sendOther(agent, session, frame);
    return session;
  }

  /** Sends a request, and gives the agent's result once that is committed. */
  request(agent: Agent, { method, params, id, ...sender }: AcpCall): Promise<unknown> {
    const message = acpRequest(id ?? agent.freeRequestId(), method, params);
    return this.answered((onAnswer) => this.send(agent, { message, onAnswer, ...sender }));
  }

  /** Settles a promise with an agent's answer once that is committed. */
  answered(ask: (onAnswer: (answer: Answer) => void) => void): Promise<unknown> {
    return new Promise((resolve, reject) =>
      ask((answer) => {
        const onCommitted = (): void => ("error" in answer ? reject(answer.error) : resolve(answer.result));
        this.committer.wait({ onCommitted, onDiscarded: reject }, answer.log);
      }),
    );
  }

  #sendResponse(agent: Agent, frame: HostFrame): Session | undefined {
    const request = agent.incoming.get(frame.message.id);
    const session = this.sessions.findOn(agent, request?.sessionId);
    if (request) agent.incoming.close(request.id);
    this.#transmit(agent, session, frame);
    return session;
  }

  #sendPrompt(agent: Agent, session: Session, frame: HostFrame): void {
    const { message, actor, onAnswer, line } = frame;
    if (!hasWaitingContext(session.state) || isSlashCommand(asObject(message.params).prompt)) {
      this.#transmit(agent, session, frame);
      return;
    }
    session.applyOrThrow({ type: "rawPrompt", message }, actor);
    Object.assign(agent.sent.get(message.id) ?? {}, { onAnswer, isRaw: line !== undefined });
  }

  #sendOther(agent: Agent, session: Session, frame: HostFrame): void {
    const { message, onBehalfOf: actor = frame.actor } = frame;
    const method = String(message.method);
    const wasBound = session.agent === agent;
    // A recovery has made its own checks.
    if (reopensSession(method) && !session.agent && !frame.onBehalfOf) checkAccount(this.secrets, agent, session);
    const canBeBound = wasBound || !session.agent;
    const causesReplay = reopensSession(method) ? canBeBound : method === Acp.fork && wasBound && !session.state.turn;
    // The window opens before the session is bound, or its queue would start at once.
    const opensWindow = causesReplay && kindOf(message) === "request";
    if (opensWindow) session.replay.open(message.id);
    if (wasBound && endsSession(method) && kindOf(message) === "request") session.beginClosing(message.id);
    // No response would tell that a notification's session does not exist.
    if (kindOf(message) === "request" || session.state.listed) this.#bindFor(agent, session, method, actor);
    else if (session.agent && !wasBound) throw sessionElsewhere(session);
    else if (!wasBound) agent.noteAskedAbout(session.id);
    this.#transmit(agent, session, { ...frame, isBinding: opensWindow && !wasBound });
  }

  #transmit(agent: Agent, session: Session | undefined, frame: OutgoingFrame): void {
    const recorded = transmit(agent, { ...frame, session });
    if (session?.agent !== agent) return;
    session.apply({ type: "frame", frame: recorded.frame, message: frame.message }, frame.actor);
  }

  /** Binds the session to the agent, if that is what a frame with this method means. */
  #bindFor(agent: Agent, session: Session, method: string, actor: string): void {
    if (session.agent === agent) return;
    const isAbout = isAboutSession(method);
    if (session.agent && !isAbout) throw sessionElsewhere(session);
    const { listed, queue } = session.state;
    if (method === Acp.prompt && queue.some(isDelivery)) {
      throw refusal(
        "unknown_session",
        `session ${session.id} is not open on agent ${agent.id}; recover or load it first`,
      );
    }
    if (method === Acp.prompt) checkAccount(this.secrets, agent, session);
    if (reopensSession(method)) bind(agent, session, { listed: false, actor });
    else if (method === Acp.prompt || !(listed || isAbout)) {
      bind(agent, session, { listed: true, actor });
      session.isPresumed = !listed;
      if (!session.get(Entries.origin)) rememberOrigin(this.secrets, agent, session, {});
    } else agent.noteAskedAbout(session.id);
  }
}
