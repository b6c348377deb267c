// Puts sessions on an agent and takes them off, and remembers what it takes to bring them back.
import { type RuntimeError, refusal } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { hasMcpSecrets, redact } from "../protocol/redact.js";
import type { Departure } from "../runstate/input.js";
import { Entries } from "../store/entries.js";
import type { Agent } from "./agent.js";
import type { Core } from "./core.js";
import type { Session } from "./session.js";

export const sessionElsewhere = ({ id, agent }: Session): RuntimeError =>
  refusal("session_elsewhere", `session ${id} is live on agent ${agent?.id}; attach to that agent, or stop it first`);

export function attach(
  agent: Agent,
  session: Session,
  { listed, parent }: { listed: boolean; parent?: Session | undefined },
): void {
  session.agent = agent;
  session.parent = parent;
  parent?.subagents.add(session);
  agent.sessions.set(session.id, session);
  agent.beginLog();
  agent.put(Entries.link, session.log, String(session.log));
  session.put(Entries.link, agent.log, String(agent.log));
  const inherited = parent && { parentSessionId: parent.id, cwd: parent.state.cwd };
  session.apply({ type: "bind", agentId: agent.id, engine: agent.launch.engine, listed, ...inherited });
}

export function detach(session: Session, departure: Departure, error: RuntimeError): void {
  for (const child of session.subagents) detach(child, departure, error);
  session.apply({ type: "unbind", departure, error });
  session.agent?.sessions.delete(session.id);
  session.agent?.noteAskedAbout(session.id);
  session.parent?.subagents.delete(session);
  session.agent = session.parent = undefined;
  session.reopenings = 0;
}

export const close = (session: Session): void =>
  detach(session, { cause: "closed" }, refusal("unknown_session", `session ${session.id} is not open on its agent`));

/** `params` are those of the request that opened it; without them, only what is known of its agent has changed. */
export function rememberOrigin(core: Core, agent: Agent, session: Session, params?: JsonObject): void {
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
  const mcpServers = params ? params.mcpServers : core.recollections.secretsOf(session.id)?.mcpServers;
  core.recollections.keepSecrets(session.id, { env, mcpServers, providers });
}
