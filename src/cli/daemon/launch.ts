import { resolve } from "node:path";
import type { Launch } from "../../protocol/generated/types.js";
import { UNATTENDED_IDLE_SECONDS } from "../../runstate/origin.js";
import { configuredEngines, type KnownEngine } from "../../supervisor/engines.js";
import { environmentForAgents, setting } from "../settings.js";

/** The engine as this process knows it, on the account that the agent's variables choose. */
export function pinnedLaunch(engine: string, enginesFile: string | undefined): Launch {
  const own = ownEngine(engine, enginesFile);
  return {
    engine,
    ...(own && { program: [/[\\/]/.test(own.command) ? resolve(own.command) : own.command, ...(own.args ?? [])] }),
    pinAccount: { variables: Object.keys(own?.env ?? {}) },
  };
}

/** How the daemon is to run an agent as if this process had: with its environment, and its idea of the engine. */
export function launchFromHere(
  engine: string,
  enginesFile: string | undefined,
  idleTimeoutSeconds: number = UNATTENDED_IDLE_SECONDS,
): Launch {
  return {
    ...pinnedLaunch(engine, enginesFile),
    inheritEnv: false,
    env: { ...environmentForAgents(), ...ownEngine(engine, enginesFile)?.env },
    unattended: { refuseClientRequests: true, idleTimeoutSeconds },
  };
}

function ownEngine(engine: string, file: string | undefined): KnownEngine | undefined {
  const json = setting("engines");
  return configuredEngines({ file, json: json?.value, jsonSource: json?.variable }).get(engine);
}
