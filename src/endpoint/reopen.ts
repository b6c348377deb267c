// Loading and resuming: a live session is joined, and a stored one is reopened by the agent itself.

import { hasReason, ignore } from "../client/link/transport.js";
import { Acp, canReopen, hasFailed, sessionIdOf } from "../protocol/acp.js";
import { ErrorCode, invalidParams } from "../protocol/errors.js";
import type { JsonObject, SessionDetail } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { isInTurn } from "../protocol/run-states.js";
import type { Agents } from "./agents.js";
import type { Calls, EditorRequest } from "./calls.js";
import { AcpErrorCode, failure } from "./editor.js";
import type { Feed } from "./feed.js";
import type { Feeds } from "./feeds.js";
import { type JoinDependencies, join } from "./join.js";

export interface ReopenDependencies extends JoinDependencies {
  agents: Agents;
  calls: Pick<Calls, "where" | "send">;
  feeds: Pick<Feeds, "get" | "open" | "delete">;
}

type AgentAccess = Pick<ReopenDependencies, "client" | "agents">;

async function lookUp({ client, agents }: AgentAccess, sessionId: string): Promise<SessionDetail | undefined> {
  const detail = await client.call("getSession", { sessionId }).catch((error: unknown) => {
    if (!hasReason(error, "unknown_session")) throw error;
    return undefined;
  });
  if (!detail || detail.engine === agents.launch.engine) return detail;
  throw invalidParams(`session ${sessionId} belongs to the engine ${detail.engine}, not to ${agents.launch.engine}`);
}

const isOtherVersion = ({ agents }: AgentAccess, { protocolVersion }: SessionDetail): boolean =>
  protocolVersion !== null && protocolVersion !== agents.abilities.protocolVersion;

const otherVersion = ({ agents }: AgentAccess, { sessionId, protocolVersion }: SessionDetail, wayOut: string): Error =>
  failure(
    ErrorCode.internal,
    `session ${sessionId} is on ACP version ${protocolVersion}, and this editor on version ${agents.abilities.protocolVersion}; ${wayOut}`,
  );

/**
 * Stops the session's agent, which speaks the other ACP version; the endpoint does not translate. Throws instead if the
 * agent is at work, has an owner, or could not reopen the session.
 */
async function vacate(deps: AgentAccess, detail: SessionDetail): Promise<void> {
  const { client, agents } = deps;
  const { sessionId, owner } = detail;
  const agentId = detail.agentId as string;
  const neighbours = (await client.call("runStates")).filter((session) => session.agentId === agentId);
  const isAtWork = neighbours.some((one) => isInTurn(one) || one.tasks.length + one.listeningPorts.length > 0);
  if (isAtWork) throw otherVersion(deps, detail, "load it again when its agent has finished its work");
  if (owner !== "") throw otherVersion(deps, detail, "close the program that has it open, and load it again");
  const { guarantee } = await client.call("checkpoint", { sessionId });
  if (guarantee !== "native" || !canReopen(agents.abilities)) {
    throw otherVersion(deps, detail, "its agent cannot reopen it");
  }
  await client.call("stop", { agentId });
}

async function reopenStored(
  deps: ReopenDependencies,
  request: EditorRequest,
  sessionId: string,
  detail?: SessionDetail,
): Promise<void> {
  const { client, editor, agents, calls, feeds } = deps;
  const { canLoad, canResume, protocolVersion } = agents.abilities;
  const lacksLoad = request.method === Acp.load && protocolVersion < 2 && !canLoad;
  if (lacksLoad && !detail) throw failure(AcpErrorCode.notFound, `the journal holds no session ${sessionId}`);
  if (lacksLoad && !canResume) {
    const cause = `its agent has exited, and ${agents.launch.engine} can neither load nor resume a session`;
    throw failure(ErrorCode.internal, `session ${sessionId} cannot go on: ${cause}. \`acp-runtime show\` prints it`);
  }
  if (lacksLoad && detail && isOtherVersion(deps, detail)) {
    throw otherVersion(deps, detail, "its agent cannot tell its history again");
  }
  const agentId = await agents.home();
  feeds.open(sessionId, agentId, detail?.lastSequence).openParams = asObject(request.params);
  const respond = (response: JsonObject): void => {
    if (hasFailed(response)) feeds.delete(sessionId);
    else client.call("markRead", { sessionId }).catch(ignore);
    editor.send(response);
  };
  if (!lacksLoad) return calls.send(agentId, request, respond);
  const resume = { ...request, method: Acp.resume };
  const response = await new Promise<JsonObject>((resolve) => calls.send(agentId, resume, resolve));
  if (hasFailed(response)) respond(response);
  else await join(deps, request, await client.call("getSession", { sessionId }), response.result);
}

export async function reopen(deps: ReopenDependencies, request: EditorRequest): Promise<void> {
  const sessionId = sessionIdOf(request.params);
  if (sessionId === undefined) throw invalidParams("sessionId must be a string");
  const detail = await lookUp(deps, sessionId);
  if (detail?.agentId && !isOtherVersion(deps, detail)) return join(deps, request, detail);
  if (detail?.agentId) await vacate(deps, detail);
  await reopenStored(deps, request, sessionId, detail);
}

/** Recovers an open session whose agent has died, without telling the editor. Gives the id of the new agent. */
export async function revive(deps: AgentAccess, feed: Feed): Promise<string> {
  const { client, agents } = deps;
  const { sessionId } = feed;
  const detail = await client.call("getSession", { sessionId });
  if (isOtherVersion(deps, detail)) throw otherVersion(deps, detail, "load it again");
  if (detail.agentId !== null) return detail.agentId;
  const mcpServers = feed.openParams.mcpServers as JsonObject[] | undefined;
  const revived = await client.call("recover", {
    sessionId,
    agentId: agents.newId(),
    launch: agents.launch,
    handshake: agents.handshakeParams,
    mcpServers,
  });
  if (revived.sessionId === sessionId) return revived.agentId;
  await client.call("stop", { agentId: revived.agentId }).catch(ignore);
  throw failure(ErrorCode.internal, `the agent exited before session ${sessionId} had a prompt; start a new session`);
}
