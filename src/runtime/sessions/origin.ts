// Remembers what it takes to bring a session back: in the journal, but for its secrets.
import { isDeepStrictEqual } from "node:util";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import { hasMcpSecrets, redact } from "../../protocol/redact.js";
import { hasCredentials, type SignIn } from "../../protocol/sign-ins.js";
import { lostSignIns, neededSignIns, type Origin, type Secrets } from "../../runstate/origin.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import { differingVariables, pinAccount } from "./account-pin.js";
import { Recent } from "./recent.js";
import type { Session } from "./session.js";

export class SecretCache extends Recent<Secrets> {
  /** A logout holds for the engine's stopped sessions too. `undone` is the sign-in that the agent had in that slot. */
  signOut(engine: string, slot: string, undone: SignIn | undefined): void {
    const isUndone = (one: SignIn): boolean =>
      one.slot === slot && (!hasCredentials(one) || isDeepStrictEqual(one.params, undone?.params));
    for (const secrets of this.values()) {
      if (secrets.engine === engine) secrets.signIns = secrets.signIns.filter((one) => !isUndone(one));
    }
  }
}

const redacted = (params: JsonObject): JsonObject => asObject(redact({ result: params })?.message.result ?? params);

const slotsOf = ({ signIns }: Agent): string[] => [...signIns.values()].filter(hasCredentials).map(({ slot }) => slot);

const lostOf = (signIns: string[], { state }: Session): Origin["lost"] =>
  signIns.length > 0 ? { signIns, turnsStarted: state.metrics.turnsStarted } : undefined;

/** `params` are those of the request that opened it. */
export function rememberOrigin(secrets: SecretCache, agent: Agent, session: Session, params: JsonObject): void {
  const { env, ...launch } = agent.launch;
  const { sessionId: _, replayFrom: __, ...openParams } = params;
  const { mcpServers, ...otherParams } = openParams;
  const handshakeParams = agent.handshake?.params ?? null;
  const earlier = session.get(Entries.origin);
  session.put(Entries.origin, {
    agentId: agent.id,
    launch,
    handshakeParams: handshakeParams && redacted(handshakeParams),
    abilities: agent.abilities,
    openParams: redacted(openParams),
    hadLaunchSecrets: Object.keys(env ?? {}).length > 0,
    hadMcpSecrets: hasMcpSecrets(mcpServers),
    hadMetaSecrets: [otherParams, handshakeParams].some((result) => redact({ result }) !== undefined),
    signIns: slotsOf(agent),
    account: launch.pinAccount && pinAccount(agent.process.env, launch.pinAccount),
  });
  const signIns = [...agent.signIns.values()];
  secrets.set(session.id, { engine: launch.engine, env, handshakeParams, openParams, signIns });
  if (earlier && noteLosses(agent, session, earlier, session.state.metrics.turnsStarted)) {
    session.apply({ type: "otherAccount" }, RUNTIME_ACTOR);
  }
}

/** Returns whether the agent lacks something that chose the account of `earlier`, and stores the sign-ins among that. */
export function noteLosses(agent: Agent, session: Session, earlier: Origin, turnsStarted: number): boolean {
  const origin = session.get(Entries.origin);
  if (!origin || earlier.launch.engine !== origin.launch.engine) return false;
  const lost = neededSignIns(earlier, turnsStarted).filter((slot) => !agent.signIns.has(slot));
  if (lost.length > 0) session.put(Entries.origin, { ...origin, lost: lostOf(lost, session) });
  const differing = earlier.account ? differingVariables(earlier.account, agent.process.env) : [];
  return lost.length + differing.length > 0 || (earlier.hadMetaSecrets === true && !origin.hadMetaSecrets);
}

/** The agent's sign-in for `slot` has changed. Returns whether the session now has all that it had lost. */
export function rememberSignIns(secrets: SecretCache, agent: Agent, session: Session, slot: string): boolean {
  const [origin, cached] = [session.get(Entries.origin), secrets.get(session.id)];
  if (!origin) return true;
  const lost = lostSignIns(origin, session.state.metrics.turnsStarted).filter((other) => other !== slot);
  session.put(Entries.origin, { ...origin, signIns: slotsOf(agent), lost: lostOf(lost, session) });
  if (cached) cached.signIns = [...agent.signIns.values()];
  return lost.length === 0;
}
