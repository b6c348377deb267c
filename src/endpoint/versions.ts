// A session that is on the other ACP version than the editor. The endpoint does not translate.
import type { Client } from "../client/index.js";
import { canReopen } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import type { SessionDetail } from "../protocol/generated/types.js";
import { isInTurn } from "../protocol/run-states.js";
import type { Agents } from "./agents.js";
import { failure } from "./editor.js";

interface AgentAccess {
  client: Pick<Client, "call">;
  agents: Pick<Agents, "abilities">;
}

export const isOtherVersion = ({ agents }: AgentAccess, { protocolVersion }: SessionDetail): boolean =>
  protocolVersion !== null && protocolVersion !== agents.abilities.protocolVersion;

export const otherVersion = (
  { agents }: AgentAccess,
  { sessionId, protocolVersion }: SessionDetail,
  wayOut: string,
): Error =>
  failure(
    ErrorCode.internal,
    `session ${sessionId} is on ACP version ${protocolVersion}, and this editor on version ${agents.abilities.protocolVersion}; ${wayOut}`,
  );

/**
 * Stops the session's agent, which speaks the other ACP version. Throws instead if the
 * agent is at work, has an owner, or could not reopen the session.
 */
export async function vacate(deps: AgentAccess, detail: SessionDetail): Promise<void> {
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
  // Another editor may have stopped it in the same moment.
  await client.call("stop", { agentId }).catch(async (error: unknown) => {
    if ((await client.call("agentForSession", { sessionId })) === agentId) throw error;
  });
}
