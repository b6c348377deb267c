// Sends the editor's requests and notifications to the agent that they concern.

import type { Client } from "../client/index.js";
import { ignore } from "../client/link/transport.js";
import { Acp, acpResult, endsSession, hasFailed, isAboutSession, makesSession, sessionIdOf } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import type { Call, Calls, EditorRequest } from "./calls.js";
import type { Editor } from "./editor.js";
import type { Feeds } from "./feeds.js";
import { revive } from "./reopen.js";

export interface ForwardDependencies {
  client: Pick<Client, "call">;
  editor: Pick<Editor, "send">;
  agents: Agents;
  calls: Pick<Calls, "where" | "send" | "enqueue" | "withdraw">;
  feeds: Pick<Feeds, "get" | "open" | "delete" | "values">;
}

async function findAgent(deps: ForwardDependencies, method: string, sessionId: string | undefined): Promise<string> {
  const { client, agents, feeds } = deps;
  if (sessionId === undefined) return agents.home();
  const feed = feeds.get(sessionId);
  if (feed && !isAboutSession(method)) {
    feed.agentId = await revive(deps, feed);
    return feed.agentId;
  }
  const live = endsSession(method) ? await client.call("agentForSession", { sessionId }) : null;
  return live ?? agents.home();
}

function onSuccess(
  deps: ForwardDependencies,
  agentId: string,
  { method, params }: EditorRequest,
  result: unknown,
): void {
  const { client, feeds } = deps;
  const sessionId = sessionIdOf(makesSession(method) ? result : params);
  if (sessionId === undefined) return;
  if (makesSession(method)) (feeds.get(sessionId) ?? feeds.open(sessionId, agentId)).openParams = asObject(params);
  if (endsSession(method)) feeds.delete(sessionId);
  // The editor's list comes from the journal, so that is where a deleted session has to go from.
  if (method === Acp.delete) client.call("deleteSession", { sessionId }).catch(ignore);
  const isInUse = agentId === deps.agents.homeId || [...feeds.values()].some((feed) => feed.agentId === agentId);
  if (endsSession(method) && !isInUse) void deps.agents.letGo(agentId);
}

function send(deps: ForwardDependencies, agentId: string, request: EditorRequest): void {
  const { editor, agents, calls, feeds } = deps;
  const respond = (response: JsonObject): void => {
    if (!hasFailed(response)) onSuccess(deps, agentId, request, response.result);
    editor.send(response);
  };
  const sessionId = sessionIdOf(request.params) ?? "";
  const isBehindOthers = (): boolean =>
    feeds.get(sessionId)?.hasForeignTurn ||
    calls.where((call) => call.sessionId === sessionId && call.deliveryId !== undefined).length > 0;
  if (request.method === Acp.prompt && agents.abilities.protocolVersion < 2 && isBehindOthers()) {
    calls.enqueue(agentId, request, respond);
  } else calls.send(agentId, request, respond);
}

/** Returns a promise only if the request must wait for an agent. Otherwise it is sent at once, and keeps its order. */
export function forwardRequest(deps: ForwardDependencies, request: EditorRequest): Promise<void> | void {
  const { editor, agents, feeds } = deps;
  const { id, method, params } = request;
  const sessionId = sessionIdOf(params);
  const feed = feeds.get(sessionId ?? "");
  if (feed?.agentId === null && method === Acp.close) {
    feeds.delete(feed.sessionId);
    return editor.send(acpResult(id, {}));
  }
  const agentId = feed ? feed.agentId : endsSession(method) ? undefined : agents.homeId;
  if (agentId) return send(deps, agentId, request);
  return findAgent(deps, method, sessionId).then((found) => send(deps, found, request));
}

async function notify(
  { client, agents }: ForwardDependencies,
  agentId: string,
  method: string,
  params: unknown,
): Promise<void> {
  void agents.claim(agentId);
  await client.call("acpNotify", { agentId, method, params });
}

export function cancelRequest(deps: ForwardDependencies, params: unknown): Promise<void> | void {
  const isNamed = (call: Call): boolean => call.id === asObject(params).requestId;
  const pass = (): void => {
    for (const [requestId, { agentId }] of deps.calls.where(isNamed)) {
      notify(deps, agentId, Acp.cancelRequest, { ...asObject(params), requestId }).catch(ignore);
    }
  };
  return deps.calls.where(isNamed).some(([, call]) => call.deliveryId)
    ? deps.calls.withdraw(isNamed).then(pass)
    : pass();
}

export function forwardNotification(deps: ForwardDependencies, method: string, params: unknown): Promise<void> | void {
  const { client, agents, calls, feeds } = deps;
  const feed = feeds.get(sessionIdOf(params) ?? "");
  const pass = (agentId: string | null): void => {
    if (agentId === null) return;
    // The runtime's own cancel also answers the open questions, whichever editor they were put to.
    if (feed && method === Acp.cancel && !asObject(params)._meta) {
      client.call("cancel", { agentId, sessionId: feed.sessionId, shared: true }).catch(ignore);
    } else notify(deps, agentId, method, params).catch(ignore);
  };
  if (!feed) return agents.homeId ? pass(agents.homeId) : agents.home().then(pass);
  const isWaiting = (call: Call): boolean => call.sessionId === feed.sessionId && call.deliveryId !== undefined;
  if (method !== Acp.cancel || calls.where(isWaiting).length === 0) return pass(feed.agentId);
  return calls.withdraw(isWaiting).then(() => pass(feed.agentId));
}
