// How a session came to be on its agent, and from that, how it can be brought back.
import { type AgentAbilities, withoutClientServices } from "../protocol/acp.js";
import { type RuntimeError, refusal } from "../protocol/errors.js";
import type { JsonObject, Launch, ParamsOf } from "../protocol/generated/types.js";
import { withoutRedacted } from "../protocol/redact.js";
import { hasCredentials, LOGIN_SLOT, type SignIn } from "../protocol/sign-ins.js";
import type { SessionState } from "./state.js";

/** How long an agent that nobody owns may be idle, where its host has not said. */
export const UNATTENDED_IDLE_SECONDS = 15 * 60;

export interface PinnedAccount {
  salt: string;
  /** Names that count besides the built-in patterns. */
  variables: string[];
  digests: Record<string, string>;
  storedEnv: Record<string, string>;
}

/** Stored, so it holds no secret: only whether there were any. Format 1 has none of the optional fields. */
export interface Origin {
  agentId: string;
  launch: Omit<Launch, "env">;
  handshakeParams: JsonObject | null;
  abilities: AgentAbilities | null;
  /** Of the request that opened it, redacted, and without those that name the session. */
  openParams: JsonObject;
  hadLaunchSecrets: boolean;
  hadMcpSecrets: boolean;
  hadMetaSecrets?: boolean;
  /** The slots of its agent's sign-ins that had credentials. */
  signIns?: string[];
  /** Slots that it was reopened without, and how many turns it had started by then. */
  lost?: { signIns: string[]; turnsStarted: number } | undefined;
  account?: PinnedAccount | undefined;
}

/** Kept in memory only. */
export interface Secrets {
  engine: string;
  env: Launch["env"];
  handshakeParams: JsonObject | null;
  openParams: JsonObject;
  signIns: SignIn[];
}

export interface Relaunch {
  launch: Launch;
  handshakeParams: JsonObject | undefined;
  openParams: JsonObject;
  signIns: SignIn[];
  /** The caller's own, which comes after those. */
  newSignIn?: ParamsOf<"recover">["signIn"];
  isSameEngine: boolean;
  /** The caller allows it to come back without the sign-ins or the variables that it had. */
  mayChangeAccount: boolean;
}

interface Given
  extends Pick<ParamsOf<"recover">, "launch" | "mcpServers" | "meta" | "handshake" | "signIn" | "switchAccount"> {
  /** The new agent gets no owner. */
  shared?: boolean | undefined;
}

type Progress = Pick<SessionState, "metrics" | "lastStopReason">;

/** A host that has run a turn to its end without them has given them up. */
export function lostSignIns({ lost }: Origin, { metrics, lastStopReason }: Progress): string[] {
  const isGivenUp = metrics.turnsStarted !== lost?.turnsStarted && lastStopReason === "end_turn";
  return lost && !isGivenUp ? lost.signIns : [];
}

export const neededSignIns = (origin: Origin, progress: Progress): string[] => [
  ...(origin.signIns ?? []),
  ...lostSignIns(origin, progress),
];

/** `signIns` are the slots that a process would lack. */
export const signInRequired = (problem: string, signIns: string[]): RuntimeError =>
  refusal("launch_required", problem, { missing: ["launch"], signIns });

export function otherAccount(sessionId: string, variables: string[]): RuntimeError {
  const problem = `session ${sessionId} would go on under another account: ${variables.join(", ")} differed when it last ran`;
  const wayOut = `in a shell with the former values, run: acp-runtime run --session ${sessionId} PROMPT`;
  return refusal("launch_required", `${problem}; ${wayOut}`, { missing: ["launch"], variables });
}

function launchRequired(lacking: string[], missing: string[]): RuntimeError {
  const problem = `the session had ${lacking.join(" and ")}, which the runtime no longer has`;
  return refusal("launch_required", `${problem}; pass ${missing.join(" and ")} to recover`, { missing });
}

function checkNothingIsMissing(origin: Origin, secrets: Secrets | undefined, given: Given, slots: string[]): void {
  const unknown = slots.filter(
    (slot) => !secrets?.signIns.some((known) => known.slot === slot && hasCredentials(known)),
  );
  const isSameEngine = (given.launch?.engine ?? origin.launch.engine) === origin.launch.engine;
  if (unknown.length > 0 && isSameEngine && given.launch?.pinAccount && !given.switchAccount) {
    const problem = `the session had ${unknown.join(" and ")}, which the runtime no longer has`;
    throw signInRequired(`${problem}; sign in again, or switch its account`, unknown);
  }
  const forLaunch = [
    ...(!secrets && origin.hadLaunchSecrets && !origin.account ? ["secrets in its launch"] : []),
    ...(!secrets && origin.hadMetaSecrets && !given.meta ? ["secrets under _meta"] : []),
    ...unknown,
  ];
  const lacksLaunch = forLaunch.length > 0 && !isLaunchGiven(given);
  const lacksServers = origin.hadMcpSecrets && !secrets && !given.mcpServers;
  if (!lacksLaunch && !lacksServers) return;
  if (!lacksServers && forLaunch.join() === LOGIN_SLOT) {
    const problem = `the session had ${LOGIN_SLOT}, which the runtime no longer has`;
    throw signInRequired(`${problem}; pass launch to recover, or signIn`, forLaunch);
  }
  throw launchRequired(
    [...(lacksLaunch ? forLaunch : []), ...(lacksServers ? ["secrets in its MCP servers"] : [])],
    [...(lacksLaunch ? ["launch"] : []), ...(lacksServers ? ["mcpServers"] : [])],
  );
}

/** A new directory alone says nothing about the account. */
const isLaunchGiven = ({ launch }: Given): boolean => launch !== undefined && Object.keys(launch).join() !== "cwd";

/** A launch that pins its account asks for the one that the session had. */
const mayChangeAccount = (given: Given): boolean =>
  given.switchAccount === true || (isLaunchGiven(given) && !given.launch?.pinAccount);

function launchOnSameEngine({ launch, account }: Origin, secrets: Secrets | undefined, given: Given): Launch {
  if (!account) return { ...launch, env: secrets?.env };
  if (given.launch?.env) {
    // The new environment is whole, and whoever gives it says whether it is pinned.
    const own = Object.entries(launch.storedEnv ?? {}).filter(([name]) => !(name in account.storedEnv));
    return { ...launch, pinAccount: undefined, storedEnv: Object.fromEntries(own) };
  }
  if (secrets) return { ...launch, env: secrets.env };
  const unattended = { idleTimeoutSeconds: UNATTENDED_IDLE_SECONDS, ...launch.unattended, refuseClientRequests: true };
  return { ...launch, inheritEnv: true, storedEnv: { ...account.storedEnv, ...launch.storedEnv }, unattended };
}

/** Throws `launch_required` rather than let a session wake under another account. */
export function planRelaunch(origin: Origin, secrets: Secrets | undefined, given: Given, progress: Progress): Relaunch {
  const stands = (slot: string): boolean => !given.signIn || slot !== LOGIN_SLOT;
  checkNothingIsMissing(origin, secrets, given, neededSignIns(origin, progress).filter(stands));
  const { engine = origin.launch.engine } = given.launch ?? {};
  const isSameEngine = engine === origin.launch.engine;
  const { cwd, idleTimeoutSeconds, unattended } = origin.launch;
  // Arguments, keys and metadata meant for one engine must not reach another.
  const kept = isSameEngine ? launchOnSameEngine(origin, secrets, given) : { cwd, idleTimeoutSeconds, unattended };
  const launch = { ...kept, ...given.launch, engine };
  const { _meta: formerMeta, mcpServers = [], ...params } = secrets?.openParams ?? withoutRedacted(origin.openParams);
  const meta = given.meta ?? (isSameEngine ? formerMeta : undefined);
  const stored = origin.handshakeParams && withoutRedacted(origin.handshakeParams);
  const former = secrets?.handshakeParams ?? stored ?? undefined;
  // The editor that offered files and terminals is not the one who wakes it.
  const isUnserved = launch.unattended?.refuseClientRequests && (given.shared || (origin.account && !secrets));
  return {
    launch,
    handshakeParams: given.handshake ?? (former && isUnserved ? withoutClientServices(former) : former),
    openParams: { ...params, ...(meta !== undefined && { _meta: meta }), mcpServers: given.mcpServers ?? mcpServers },
    signIns: isSameEngine && !given.switchAccount ? (secrets?.signIns ?? []).filter(({ slot }) => stands(slot)) : [],
    newSignIn: given.signIn,
    isSameEngine,
    mayChangeAccount: mayChangeAccount(given),
  };
}
