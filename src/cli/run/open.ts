// Gets `run` a runtime and a session in it.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { type Client, type Session, type SessionOptions, spawnRuntime } from "../../client/index.js";
import { hasReason } from "../../client/link/transport.js";
import { handshakeParams } from "../../protocol/acp.js";
import { asObject } from "../../protocol/json.js";
import type { Origin } from "../../runstate/origin.js";
import { Entries } from "../../store/entries.js";
import { locateEngine } from "../../supervisor/command.js";
import { loadEngines } from "../../supervisor/engines.js";
import { findDaemon } from "../daemon/connect.js";
import { launchFromHere, pinnedLaunch } from "../daemon/launch.js";
import { resolveSession, withReader } from "../open.js";
import { tell } from "../output/print.js";
import { dataDirectory, environmentForAgents, setting } from "../settings.js";
import { UsageError } from "../usage-error.js";
import type { RunOptions } from "./options.js";

export interface Place {
  client: Client;
  isDaemon: boolean;
  /** Of the agent that this command starts, if it starts one. */
  agentId: string;
}

export interface Target {
  engine: string;
  stored?: { sessionId: string; cwd: string; origin: Origin | undefined };
}

/** Also finds a faulty engine table, before anything is started. */
function firstInstalledEngine(file: string | undefined): string {
  const json = setting("engines");
  const engines = loadEngines({ file, json: json?.value, jsonSource: json?.variable });
  const found = [...engines].find(
    ([name, engine]) => name !== "demo" && locateEngine(name, engine, environmentForAgents()).path,
  );
  return found?.[0] ?? "demo";
}

export async function chooseTarget(options: RunOptions): Promise<Target> {
  const { engine, session } = options;
  const installed = firstInstalledEngine(options.engines);
  if (session === undefined) {
    if (engine === undefined) tell(`using the engine ${installed}; --engine chooses another`);
    return { engine: engine ?? installed };
  }
  return withReader(options, async (journal) => {
    const { state, log } = resolveSession(journal, session);
    if (engine !== undefined && engine !== state.engine) {
      throw new UsageError(`session ${state.sessionId} runs on the engine ${state.engine}; leave out --engine`);
    }
    const { sessionId, cwd } = state;
    return { engine: state.engine, stored: { sessionId, cwd, origin: Entries.origin.get(journal, log) } };
  });
}

export async function reachRuntime(options: RunOptions): Promise<Place> {
  const data = dataDirectory(options.data);
  const daemon = await findDaemon(data);
  const args = ["--log-level=silent", ...(options.engines === undefined ? [] : [`--engines=${options.engines}`])];
  const client = daemon ?? (await spawnRuntime({ data, args }));
  return { client, isDaemon: daemon !== undefined, agentId: `run-${randomUUID()}` };
}

async function recover({ client, isDaemon, agentId }: Place, target: Target, options: RunOptions): Promise<string> {
  const { sessionId, cwd, origin } = target.stored as NonNullable<Target["stored"]>;
  // Keys that an app gave the agent are not ours to replace: the session would wake under another account.
  const isOursToGive =
    origin?.account !== undefined || origin?.launch.inheritEnv === false || (isDaemon && !origin?.hadLaunchSecrets);
  // A launch would also allow it to come back without the secrets under `_meta`, which this command cannot give.
  const { switchAccount } = options;
  const launch =
    switchAccount || (isOursToGive && !origin?.hadMetaSecrets)
      ? launchFromHere(target.engine, options.engines)
      : undefined;
  if (origin?.launch.program && launch && !launch.program) {
    throw new Error(`session ${sessionId} needs your engine ${target.engine}; give the --engines file that defines it`);
  }
  // An editor's handshake would promise the agent files and terminals, which this command does not serve.
  const handshake = { ...handshakeParams(), protocolVersion: origin?.abilities?.protocolVersion ?? 2 };
  try {
    const here = existsSync(cwd) ? launch : { ...launch, cwd: process.cwd() };
    if (here !== launch) tell(`${cwd} is gone, so the session goes on in ${process.cwd()}`);
    const recovered = await client.call("recover", { sessionId, agentId, launch: here, handshake, switchAccount });
    if (recovered.mode === "handoff") tell(recovered.note);
    return recovered.sessionId;
  } catch (error) {
    if (!hasReason(error, "launch_required")) throw error;
    const { variables } = asObject(asObject(error).data);
    const problem = Array.isArray(variables)
      ? `last ran with other values of ${variables.join(", ")}; set those`
      : "had secrets, which are never stored; go on with it where it was begun";
    throw new Error(`session ${sessionId} ${problem}, or add --switch-account to go on under this shell's account`);
  }
}

export async function openSession(
  place: Place,
  target: Target,
  options: RunOptions,
  handlers: SessionOptions,
): Promise<Session> {
  const { client, isDaemon, agentId } = place;
  const { engine, stored } = target;
  if (!stored) {
    const launch = (isDaemon ? launchFromHere : pinnedLaunch)(engine, options.engines);
    return client.startSession({ engine, agentId, launch, cwd: process.cwd(), ...handlers });
  }
  // An agent that is running stays with its owner, an editor perhaps.
  const isLive = (await client.call("agentForSession", { sessionId: stored.sessionId })) !== null;
  const sessionId = isLive ? stored.sessionId : await recover(place, target, options);
  return client.openSession(sessionId, { shared: true, ...handlers });
}
