// Sends the editor's requests and notifications to the agent that they concern.
import { ignore } from "../client/link/transport.js";
import { Acp, acpResult, endsSession, hasFailed, isAboutSession, makesSession, sessionIdOf } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Call, EditorRequest } from "./calls.js";
import type { Context } from "./context.js";
import { Feed } from "./feed.js";
import { revive } from "./reopen.js";

async function findAgent(context: Context, method: string, sessionId: string | undefined): Promise<string> {
  const { client, agents, feeds } = context;
  if (sessionId === undefined) return agents.home();
  const feed = feeds.get(sessionId);
  if (feed && !isAboutSession(method)) {
    feed.agentId = await revive(context, feed);
    return feed.agentId;
  }
  const live = endsSession(method) ? await client.call("agentForSession", { sessionId }) : null;
  return live ?? agents.home();
}

function onSuccess(context: Context, agentId: string, { method, params }: EditorRequest, result: unknown): void {
  const { client, feeds } = context;
  const sessionId = sessionIdOf(makesSession(method) ? result : params);
  if (sessionId === undefined) return;
  if (makesSession(method))
    (feeds.get(sessionId) ?? new Feed(context, sessionId, agentId)).openParams = asObject(params);
  if (endsSession(method)) feeds.delete(sessionId);
  // The editor's list comes from the journal, so that is where a deleted session has to go from.
  if (method === Acp.delete) client.call("deleteSession", { sessionId }).catch(ignore);
  const isInUse = agentId === context.agents.homeId || [...feeds.values()].some((feed) => feed.agentId === agentId);
  if (endsSession(method) && !isInUse) void context.agents.letGo(agentId);
}

function send(context: Context, agentId: string, request: EditorRequest): void {
  const { editor, agents, calls, feeds } = context;
  const respond = (response: JsonObject): void => {
    if (!hasFailed(response)) onSuccess(context, agentId, request, response.result);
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

/** Gives a promise only if it has to wait for an agent, so that messages otherwise keep their order exactly. */
export function forwardRequest(context: Context, request: EditorRequest): Promise<void> | void {
  const { editor, agents, feeds } = context;
  const { id, method, params } = request;
  const sessionId = sessionIdOf(params);
  const feed = feeds.get(sessionId ?? "");
  if (feed?.agentId === null && method === Acp.close) {
    feeds.delete(feed.sessionId);
    return editor.send(acpResult(id, {}));
  }
  const agentId = feed ? feed.agentId : endsSession(method) ? undefined : agents.homeId;
  if (agentId) return send(context, agentId, request);
  return findAgent(context, method, sessionId).then((found) => send(context, found, request));
}

async function notify({ client, agents }: Context, agentId: string, method: string, params: unknown): Promise<void> {
  void agents.claim(agentId);
  await client.call("acpNotify", { agentId, method, params });
}

export function cancelRequest(context: Context, params: unknown): Promise<void> | void {
  const isNamed = (call: Call): boolean => call.id === asObject(params).requestId;
  const pass = (): void => {
    for (const [requestId, { agentId }] of context.calls.where(isNamed)) {
      notify(context, agentId, Acp.cancelRequest, { ...asObject(params), requestId }).catch(ignore);
    }
  };
  return context.calls.where(isNamed).some(([, call]) => call.deliveryId)
    ? context.calls.withdraw(isNamed).then(pass)
    : pass();
}

export function forwardNotification(context: Context, method: string, params: unknown): Promise<void> | void {
  const { client, agents, calls, feeds } = context;
  const feed = feeds.get(sessionIdOf(params) ?? "");
  const pass = (agentId: string | null): void => {
    if (agentId === null) return;
    // The runtime's own cancel also answers the open questions, whichever editor they were put to.
    if (feed && method === Acp.cancel && !asObject(params)._meta) {
      client.call("cancel", { agentId, sessionId: feed.sessionId, shared: true }).catch(ignore);
    } else notify(context, agentId, method, params).catch(ignore);
  };
  if (!feed) return agents.homeId ? pass(agents.homeId) : agents.home().then(pass);
  const isWaiting = (call: Call): boolean => call.sessionId === feed.sessionId && call.deliveryId !== undefined;
  if (method !== Acp.cancel || calls.where(isWaiting).length === 0) return pass(feed.agentId);
  return calls.withdraw(isWaiting).then(() => pass(feed.agentId));
}
