// Methods that send an agent one ACP frame.
import {
  Acp,
  type AgentAbilities,
  acpFailure,
  acpNotification,
  acpRequest,
  acpResult,
  handshakeParams,
  isQuestion,
  reopenRequest,
  replaysFromStart,
  sessionIdOf,
} from "../../protocol/acp.js";
import { onOneLine } from "../../protocol/agent-line.js";
import { invalidParams, refusal } from "../../protocol/errors.js";
import { kindOf } from "../../protocol/frame.js";
import type { JsonObject, ParamsOf, RequestId, SessionResult } from "../../protocol/generated/types.js";
import { parseObject } from "../../protocol/host-frames.js";
import { asObject } from "../../protocol/json.js";
import type { Agent, Answer } from "../agent.js";
import { sessionElsewhere } from "../attachment.js";
import type { Caller, Core } from "../core.js";
import { afterHandshake, inOrder, shakeHands } from "../handshake.js";
import { answered, request, sendFrame } from "../outbound.js";
import { checkOwner, ownedAgent, runningAgent } from "../owners.js";
import type { Handlers } from "./handlers.js";

function initialize(core: Core, agent: Agent, actor: string, params: unknown, id?: RequestId): Promise<unknown> {
  const message = acpRequest(id ?? agent.freeId(), Acp.initialize, params);
  return answered(core, (onAnswer) => shakeHands(core, agent, { message, actor, onAnswer }));
}

function sendRaw(core: Core, agent: Agent, frame: { message: JsonObject; line: string; actor: string }): void {
  const { message } = frame;
  if (message.method !== Acp.initialize || kindOf(message) !== "request") {
    sendFrame(core, agent, frame);
    return;
  }
  const isFirst = agent.handshake === undefined;
  const onAnswer = (answer: Answer): void => {
    if (isFirst) return;
    const response = "error" in answer ? acpFailure(message.id, answer.error) : acpResult(message.id, answer.result);
    core.committer.afterCommit(() => core.observer.onRawAnswer(agent, JSON.stringify(response)));
  };
  shakeHands(core, agent, { ...frame, onAnswer });
}

type OpenParams = ParamsOf<"sessionNew"> & { sessionId?: string };
type Choice = (abilities: AgentAbilities) => { method: string; params?: JsonObject };

function open(core: Core, caller: Caller, params: OpenParams, choose: Choice): Promise<SessionResult> {
  const { agentId, sessionId, cwd, mcpServers = [], meta, extra } = params;
  const agent = ownedAgent(core, caller, agentId);
  return afterHandshake(core, agent, caller.actor, async () => {
    const { method, params: own } = choose(agent.abilities as AgentAbilities);
    const all = { ...extra, sessionId, cwd, mcpServers, ...own, ...(meta && { _meta: meta }) };
    const result = await request(core, agent, { method, params: all, actor: caller.actor });
    const opened = method === Acp.fork || method === Acp.newSession ? sessionIdOf(result) : sessionId;
    return { ...asObject(result), sessionId: opened as string };
  });
}

function reopen(
  core: Core,
  caller: Caller,
  params: ParamsOf<"sessionResume">,
  wantsHistory: boolean,
): Promise<SessionResult> {
  const { agentId, sessionId, replayFrom } = params;
  // Before the handshake too, so that nothing at all is sent.
  const [agent, session] = [ownedAgent(core, caller, agentId), core.sessions.peek(sessionId)];
  if (session?.agent && session.agent !== agent) throw sessionElsewhere(session);
  if (!agent.abilities) agent.comingSessionIds.add(sessionId);
  return open(core, caller, params, (abilities) => {
    // Version 1 has no `replayFrom`, and tells history only on a load.
    const needsLoad = abilities.canLoad && replaysFromStart(Acp.resume, params);
    const chosen = reopenRequest(abilities, wantsHistory || needsLoad);
    return chosen.method === Acp.resume && replayFrom ? { ...chosen, params: { replayFrom } } : chosen;
  });
}

export const acpMethods = {
  send(core, params, caller) {
    const agent = ownedAgent(core, caller, params.agentId);
    const text = params.line.trim();
    if (text.includes("\n")) throw invalidParams("line must be one JSON object on one line");
    const frame = { message: parseObject(text, "line"), line: onOneLine(text.toWellFormed()), actor: caller.actor };
    const write = (): Promise<null> => {
      sendRaw(core, agent, frame);
      return core.committer.committed(null);
    };
    // The handshake may be waiting for this very answer.
    return kindOf(frame.message) === "response" ? write() : inOrder(agent, write);
  },
  async initialize(core, { agentId, info, capabilities }, caller) {
    const agent = ownedAgent(core, caller, agentId);
    return asObject(await initialize(core, agent, caller.actor, handshakeParams(info, capabilities)));
  },
  sessionNew: (core, { sessionId: _, ...params }: OpenParams, caller) =>
    open(core, caller, params, () => ({ method: Acp.newSession })),
  sessionFork: (core, params, caller) => open(core, caller, params, () => ({ method: Acp.fork })),
  sessionLoad: (core, { replayFrom: _, ...params }: ParamsOf<"sessionResume">, caller) =>
    reopen(core, caller, params, true),
  sessionResume: (core, params, caller) => reopen(core, caller, params, false),
  acpRequest(core, { agentId, method, params, id }, caller) {
    const agent = ownedAgent(core, caller, agentId);
    const { actor } = caller;
    if (method === Acp.initialize) return initialize(core, agent, actor, params, id);
    return inOrder(agent, () => request(core, agent, { method, params, actor, id }));
  },
  acpNotify(core, { agentId, method, params }, caller) {
    const agent = ownedAgent(core, caller, agentId);
    return inOrder(agent, () => {
      sendFrame(core, agent, { message: acpNotification(method, params), actor: caller.actor });
      return core.committer.committed(null);
    });
  },
  acpRespond(core, { agentId, id, result, error, sequence, shared }, caller) {
    const agent = runningAgent(core, agentId);
    const open = agent.incoming.get(id);
    if (!shared || (open && !isQuestion(open.method))) checkOwner(caller, agent);
    if (result !== undefined && error !== undefined) throw invalidParams("give result or error, not both");
    if (!open || (sequence !== undefined && sequence !== open.sequence)) {
      const which = `${JSON.stringify(id)}${sequence === undefined ? "" : ` at sequence ${sequence}`}`;
      throw refusal("request_not_open", `agent ${agentId} has no open request ${which}: it was answered or withdrawn`);
    }
    const message = error ? acpFailure(id, error) : acpResult(id, result ?? null);
    sendFrame(core, agent, { message, actor: caller.actor });
    return core.committer.committed(null);
  },
} satisfies Partial<Handlers>;
