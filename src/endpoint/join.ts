// An editor joins a session on a live agent. It gets a replay, the response, the open requests, then the live turn.

import { ignore } from "../client/link/transport.js";
import { acpResult, isQuestion, replaysFromStart } from "../protocol/acp.js";
import type { JsonObject, PendingRequest, SessionDetail } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { isInTurn } from "../protocol/run-states.js";
import type { AgentRequests } from "./agent-requests.js";
import type { Agents } from "./agents.js";
import type { Calls, EditorRequest } from "./calls.js";
import type { Feed } from "./feed.js";
import type { Feeds } from "./feeds.js";
import { type HistoryDependencies, type Past, replayHistory } from "./history.js";

export interface JoinDependencies extends HistoryDependencies {
  agents: Pick<Agents, "abilities" | "claim">;
  calls: Pick<Calls, "where">;
  agentRequests: Pick<AgentRequests, "consider" | "withdraw">;
  feeds: Pick<Feeds, "get" | "open">;
  onFault(error: unknown): void;
}

function settingsOf(
  { agents }: JoinDependencies,
  { modes, configOptions, commands }: SessionDetail,
  { models }: Past,
): JsonObject {
  const options = configOptions.length > 0 && { configOptions };
  if (agents.abilities.protocolVersion < 2)
    return { ...(modes?.availableModes ? { modes } : {}), ...(models && { models }), ...options };
  return { ...options, ...(commands.length > 0 && { availableCommands: commands }) };
}

interface Joining {
  isShown: boolean;
  isDriving: boolean;
  /** The session that the editor asked for. */
  rootId: string;
  /** Called after the replay. For a subagent it only waits for `responded`, the response for the parent session. */
  respond(past: Past): Promise<void>;
  responded: Promise<void>;
}

async function joinSubagent(
  deps: JoinDependencies,
  parentId: string,
  sessionId: string,
  joining: Joining,
): Promise<void> {
  const detail = await deps.client.call("getSession", { sessionId }).catch(() => undefined);
  if (detail?.parentSessionId !== parentId) return;
  await new Promise<void>((onReplayed) => {
    const respond = (): Promise<void> => {
      onReplayed();
      return joining.responded;
    };
    joinFeed(deps, detail, { ...joining, respond }).catch(deps.onFault);
  });
}

function joinFeed(deps: JoinDependencies, detail: SessionDetail, joining: Joining): Promise<void> {
  const { editor, agentRequests, agents, calls, feeds } = deps;
  const { sessionId, agentId, lastSequence } = detail;
  const feed = feeds.get(sessionId) ?? feeds.open(sessionId, agentId, lastSequence);
  const isOwnTurn = calls.where((call) => call.sessionId === sessionId && !call.waiter).length > 0;
  const isRoot = sessionId === joining.rootId;
  Object.assign(feed, { agentId, isDriving: joining.isDriving, hasForeignTurn: isInTurn(detail) && !isOwnTurn });
  Object.assign(feed, { isOpened: true, skipsReplay: true, rootId: joining.rootId });
  return feed.hold(async () => {
    feed.cursor ??= lastSequence;
    // An editor that loads a session again has forgotten what it was asked in it.
    agentRequests.withdraw((request) => request.sessionId === sessionId && isQuestion(request.method));
    const past = await replayHistory(deps, sessionId, feed.cursor, joining.isShown);
    for (const childId of past.subagents) await joinSubagent(deps, sessionId, childId, joining);
    if (agents.abilities.protocolVersion >= 2 && isRoot) {
      if (joining.isShown) editor.update(sessionId, { sessionUpdate: "replay_complete" });
      feed.isWorking = isInTurn(detail);
      const isCurrent = past.state && (past.state.state !== "idle") === feed.isWorking;
      const derived = { sessionUpdate: "state_update", state: feed.isWorking ? detail.state : "idle" };
      editor.update(sessionId, (isCurrent && past.state) || derived);
    }
    await joining.respond(past);
    if (agentId !== null) for (const open of past.openRequests) agentRequests.consider({ ...open, agentId }, false);
  });
}

/** Resolves once the editor has its response. Pass `result` if the agent has just resumed the session and gave one. */
export async function join(
  deps: JoinDependencies,
  request: EditorRequest,
  detail: SessionDetail,
  result?: unknown,
): Promise<void> {
  const { client, editor, agents, agentRequests, feeds } = deps;
  const { sessionId, commands, version } = detail;
  const agentId = detail.agentId as string;
  // An agent whose owner is still there is taken only when this editor writes to it.
  const attachment = await agents.claim(agentId, true);
  const isShown = replaysFromStart(request.method, request.params);
  let onResponded = ignore;
  const responded = new Promise<void>((resolve) => {
    onResponded = resolve;
  });

  async function respond(past: Past): Promise<void> {
    editor.send(acpResult(request.id, result ?? settingsOf(deps, detail, past)));
    if (!isShown && commands.length > 0 && agents.abilities.protocolVersion < 2) {
      editor.update(sessionId, { sessionUpdate: "available_commands_update", availableCommands: commands });
    }
    const isSessionless = (open: PendingRequest): boolean => open.sessionId === undefined;
    for (const open of attachment?.pendingAgentRequests.filter(isSessionless) ?? []) {
      agentRequests.consider({ ...open, agentId }, true);
    }
    client.call("markRead", { sessionId, version }).catch(ignore);
    onResponded();
  }

  const joined = joinFeed(deps, detail, {
    rootId: sessionId,
    isShown,
    isDriving: attachment !== null,
    respond,
    responded,
  });
  Object.assign(feeds.get(sessionId) as Feed, { openParams: asObject(request.params) });
  await Promise.race([responded, joined]);
}
