// From an engine and a launch to what is spawned.
import { statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import which from "which";
import { refusal } from "../protocol/errors.js";
import type { Launch } from "../protocol/generated/types.js";
import type { Engines, KnownEngine } from "./engines.js";
import { variableKey } from "./variable-key.js";

export type Environment = Readonly<Record<string, string>>;

export interface Command {
  file: string;
  args: readonly string[];
  cwd: string | undefined;
  env: Environment;
}

/** Where an engine's command is, or else what is wrong and how to mend it. */
export type Location = { path: string; problem?: undefined } | { path?: undefined; problem: string };

/** What exec searches when there is no PATH. */
const DEFAULT_PATH = "/usr/bin:/bin";

/** Without it cmd.exe looks in the working directory first, and npm's shim of an engine runs a project's own `node`. */
const SYSTEM_DEFAULTS = process.platform === "win32" ? { NoDefaultCurrentDirectoryInExePath: "1" } : {};

function environmentOf(engine: KnownEngine, baseEnv: Environment, launch: Partial<Launch> = {}): Environment {
  const removed = new Set(launch.envRemove?.map(variableKey));
  // A host's whole environment stands in for the runtime's, and so must not undo what the engine sets.
  const [base, added] = launch.inheritEnv === false ? [launch.env, {}] : [baseEnv, launch.env];
  const inherited = [SYSTEM_DEFAULTS, base, engine.env].flatMap((layer) => Object.entries(layer ?? {}));
  const kept = inherited.filter(([name]) => !removed.has(variableKey(name)));
  const entries = [...kept, ...Object.entries(launch.storedEnv ?? {}), ...Object.entries(added ?? {})];
  return Object.fromEntries(new Map(entries.map((entry) => [variableKey(entry[0]), entry])).values());
}

/** `which` gets whole paths, or it would try the current directory: for an empty entry, and on Windows always. */
function search(command: string, path: string): string | undefined {
  const directories = path.split(delimiter).map((entry) => entry.replace(/^"(.*)"$/, "$1"));
  // Against the runtime's directory: the agent's own is a project, whose files must not stand in for an engine.
  for (const directory of basename(command) === command ? directories.filter(Boolean) : ["."]) {
    const found = which.sync(resolve(directory, command), { nothrow: true });
    if (found) return found;
  }
  return undefined;
}

function locate(name: string, { command, npmPackage }: KnownEngine, env: Environment): Location {
  const path = Object.entries(env).find(([variable]) => variableKey(variable) === "PATH")?.[1] || DEFAULT_PATH;
  const found = search(command, path);
  if (found) return { path: found };
  const where =
    basename(command) === command ? "was not found on the PATH" : "is not an executable file, whatever the PATH";
  const wayOut = npmPackage
    ? `Install it with: npm install -g ${npmPackage}`
    : "Install it, or correct the engine's command";
  return { problem: `the command ${command} of the engine ${name} ${where} (${path}). ${wayOut}` };
}

/** As a launch that changes no variable would find it. */
export const locateEngine = (name: string, engine: KnownEngine, baseEnv: Environment): Location =>
  locate(name, engine, environmentOf(engine, baseEnv));

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function engineOf({ engine, program = [], pinAccount, inheritEnv }: Launch, engines: Engines): KnownEngine | undefined {
  const [command, ...args] = program;
  const known = engines.get(engine);
  if (command === undefined) return known;
  // An engine's variables are not stored with its program, so a wake takes them from the runtime's engine of that name.
  return { command, args, ...(pinAccount && inheritEnv !== false && known?.env && { env: known.env }) };
}

export function commandFor(launch: Launch, engines: Engines, baseEnv: Environment): Command {
  const engine = engineOf(launch, engines);
  if (!engine) {
    const known = [...engines.keys()].join(", ");
    throw refusal("unknown_engine", `unknown engine ${launch.engine}; the known engines are ${known}`);
  }
  const env = environmentOf(engine, baseEnv, launch);
  const { path, problem } = locate(launch.engine, engine, env);
  if (path === undefined) throw refusal("command_not_found", problem);

  const cannotStart = (cause: string): Error => refusal("spawn_failed", `cannot start ${launch.engine}: ${cause}`);
  const cwd = launch.cwd || undefined;
  if (cwd && !isDirectory(cwd)) throw cannotStart(`the working directory ${cwd} does not exist or is not a directory`);
  const args = [...(engine.args ?? []), ...(launch.args ?? [])];
  if (args.some((arg) => arg.includes("\0"))) throw cannotStart("one of args holds a NUL character");
  if (
    Object.entries(env)
      .flat()
      .some((text) => text.includes("\0"))
  )
    throw cannotStart("env holds a NUL character");
  return { file: path, args, cwd, env };
}
