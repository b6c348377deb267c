// Remembers what it takes to bring a session back: in the journal, but for its secrets.
import { isDeepStrictEqual } from "node:util";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import { hasMcpSecrets, redact } from "../../protocol/redact.js";
import { hasCredentials, type SignIn } from "../../protocol/sign-ins.js";
import { neededSignIns, type Origin, otherAccount, type Secrets, signInRequired } from "../../runstate/origin.js";
import type { SessionState } from "../../runstate/state.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import { differingFrom, differingVariables, pinAccount } from "./account-pin.js";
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
  session.isOpened = true;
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
  if (earlier && noteLosses(agent, session, earlier, session.state)) {
    session.apply({ type: "otherAccount" }, RUNTIME_ACTOR);
  }
}

/** Throws unless the agent has all that chose the account of a session that a host is about to open on it. */
export function checkAccount(secrets: SecretCache, agent: Agent, session: Session): void {
  const origin = session.get(Entries.origin);
  const { pinAccount: pin } = agent.launch;
  if (!pin || pin.switchAccount || origin?.launch.engine !== agent.launch.engine) return;
  const variables = differingFrom(origin, secrets.get(session.id), agent.process.env);
  if (variables.length > 0) throw otherAccount(session.id, variables);
  const needed = neededSignIns(origin, session.state);
  const lacking = needed.filter((slot) => !agent.chosenSlots.has(slot));
  if (lacking.length === 0) return;
  throw signInRequired(`session ${session.id} had ${lacking.join(" and ")}, which agent ${agent.id} has not`, lacking);
}

/** Returns whether the agent lacks something that chose the account of `earlier`, and stores the sign-ins among that. */
export function noteLosses(agent: Agent, session: Session, earlier: Origin, progress: SessionState): boolean {
  const origin = session.get(Entries.origin);
  if (!origin || earlier.launch.engine !== origin.launch.engine) return false;
  const lost = neededSignIns(earlier, progress).filter((slot) => !slotsOf(agent).includes(slot));
  if (lost.length > 0) session.put(Entries.origin, { ...origin, lost: lostOf(lost, session) });
  const differing = earlier.account ? differingVariables(earlier.account, agent.process.env) : [];
  // A pinned launch has a shell's whole environment, which was not chosen for this session.
  const isGivenEnv = origin.hadLaunchSecrets && !origin.account;
  const lacksEnv = earlier.hadLaunchSecrets && !earlier.account && !isGivenEnv;
  return lost.length + differing.length > 0 || lacksEnv || (earlier.hadMetaSecrets === true && !origin.hadMetaSecrets);
}

/** The agent's sign-ins have changed, and `mended` is a slot that is no longer lost. Returns whether none is now. */
export function rememberSignIns(secrets: SecretCache, agent: Agent, session: Session, mended?: string): boolean {
  const [origin, cached] = [session.get(Entries.origin), secrets.get(session.id)];
  // An agent that never opened the session may be of another engine or account.
  if (!origin || !session.isOpened) return false;
  const signIns = origin.lost?.signIns.filter((slot) => slot !== mended) ?? [];
  const lost = origin.lost && signIns.length > 0 ? { ...origin.lost, signIns } : undefined;
  session.put(Entries.origin, { ...origin, signIns: slotsOf(agent), lost });
  if (cached) cached.signIns = [...agent.signIns.values()];
  return lost === undefined;
}
