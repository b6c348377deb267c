// How a session came to be on its agent, and from that, how it can be brought back.
import type { AgentAbilities } from "../protocol/acp.js";
import { refusal } from "../protocol/errors.js";
import type { JsonObject, Launch, LaunchOverrides } from "../protocol/generated/types.js";

/** Stored, so it holds no secret: only whether there were any. */
export interface Origin {
  agentId: string;
  launch: Omit<Launch, "env">;
  handshakeParams: JsonObject | null;
  abilities: AgentAbilities | null;
  /** Of the request that opened it, redacted, and without those that name the session. */
  openParams: JsonObject;
  hadLaunchSecrets: boolean;
  hadMcpSecrets: boolean;
}

/** Kept in memory only. */
export interface Secrets {
  env: Launch["env"];
  mcpServers: unknown;
  /** The params of each `providers/set` that succeeded. */
  providers: unknown[];
}

export interface Relaunch {
  launch: Launch;
  openParams: JsonObject;
  providers: unknown[];
  isSameEngine: boolean;
}

interface Given {
  launch?: LaunchOverrides | undefined;
  mcpServers?: JsonObject[] | undefined;
}

/** Throws `launch_required` rather than let a session wake under another account. */
export function planRelaunch(origin: Origin, secrets: Secrets | undefined, given: Given): Relaunch {
  const missing = [
    ...(origin.hadLaunchSecrets && !secrets && !given.launch ? ["launch"] : []),
    ...(origin.hadMcpSecrets && !secrets && !given.mcpServers ? ["mcpServers"] : []),
  ];
  if (missing.length > 0) {
    const message = `the session had secrets, which are never stored; pass ${missing.join(" and ")} to recover again`;
    throw refusal("launch_required", message, { missing });
  }
  const { engine = origin.launch.engine } = given.launch ?? {};
  const isSameEngine = engine === origin.launch.engine;
  const { cwd, idleTimeoutSeconds, unattended } = origin.launch;
  // Arguments, keys and metadata meant for one engine must not reach another.
  const kept = isSameEngine ? { ...origin.launch, env: secrets?.env } : { cwd, idleTimeoutSeconds, unattended };
  const { _meta, ...portableParams } = origin.openParams;
  const mcpServers = given.mcpServers ?? secrets?.mcpServers ?? origin.openParams.mcpServers ?? [];
  return {
    launch: { ...kept, ...given.launch, engine },
    openParams: { ...(isSameEngine ? origin.openParams : portableParams), mcpServers },
    providers: isSameEngine ? (secrets?.providers ?? []) : [],
    isSameEngine,
  };
}
