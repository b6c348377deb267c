// Remembers what it takes to bring a session back: in the journal, but for its secrets.
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import { hasMcpSecrets, redact } from "../../protocol/redact.js";
import type { Secrets } from "../../runstate/origin.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import { RecentBySession } from "./recent.js";
import type { Session } from "./session.js";

export class SecretCache extends RecentBySession<Secrets> {}

/** `params` are those of the request that opened it; without them, only what is known of its agent has changed. */
export function rememberOrigin(secrets: SecretCache, agent: Agent, session: Session, params?: JsonObject): void {
  const { env, ...launch } = agent.launch;
  const earlier = session.get(Entries.origin);
  const { sessionId: _, replayFrom: __, ...whole } = params ?? {};
  const providers = [...agent.providerSettings.values()];
  session.put(Entries.origin, {
    agentId: agent.id,
    launch,
    handshakeParams: agent.handshake?.params ?? null,
    abilities: agent.abilities,
    openParams: params ? asObject(redact({ result: whole })?.message.result ?? whole) : (earlier?.openParams ?? {}),
    hadLaunchSecrets: Object.keys(env ?? {}).length > 0 || providers.length > 0,
    hadMcpSecrets: params ? hasMcpSecrets(params.mcpServers) : (earlier?.hadMcpSecrets ?? false),
  });
  const mcpServers = params ? params.mcpServers : secrets.get(session.id)?.mcpServers;
  secrets.set(session.id, { env, mcpServers, providers });
}
