import { resolve } from "node:path";
import type { Launch } from "../../protocol/generated/types.js";
import { configuredEngines } from "../../supervisor/engines.js";
import { environmentForAgents, setting } from "../settings.js";

const UNATTENDED_IDLE_SECONDS = 15 * 60;

/** How the daemon is to run an agent as if this process had: with its environment, and its idea of the engine. */
export function launchFromHere(
  engine: string,
  enginesFile: string | undefined,
  idleTimeoutSeconds: number = UNATTENDED_IDLE_SECONDS,
): Launch {
  const json = setting("engines");
  const own = configuredEngines({ file: enginesFile, json: json?.value, jsonSource: json?.variable }).get(engine);
  return {
    engine,
    ...(own && { program: [/[\\/]/.test(own.command) ? resolve(own.command) : own.command, ...(own.args ?? [])] }),
    inheritEnv: false,
    env: { ...environmentForAgents(), ...own?.env },
    unattended: { refuseClientRequests: true, idleTimeoutSeconds },
  };
}
