// Checks an agent's entry in the registry, and chooses the distribution that this machine can install.
import type { Engine, JsonObject } from "../protocol/generated/types.js";
import { engineTable } from "../protocol/generated/validators.js";
import { asObject, asString, isObject } from "../protocol/json.js";
import { type Environment, locateEngine } from "../supervisor/command.js";
import { AGENT_ID } from "../supervisor/installs.js";
import { insidePath } from "./archive/paths.js";
import { quoted } from "./job.js";

const SYSTEMS: Partial<Record<string, string>> = { win32: "windows" };
const PROCESSORS: Partial<Record<string, string>> = { arm64: "aarch64", x64: "x86_64" };
const PLATFORM = `${SYSTEMS[process.platform] ?? process.platform}-${PROCESSORS[process.arch] ?? process.arch}`;

const VERSION = /^\w[\w.+-]{0,63}$/;
/** A name and perhaps a version: never a flag, a path or a URL, all of which the tools would take too. */
const PACKAGES = {
  npx: { tool: "npm", pattern: /^((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@\w[\w.+-]*)?$/ },
  uvx: { tool: "uv", pattern: /^(\w[\w.-]*)(?:\[[\w.,-]+\])?(?:(?:==|@)\w[\w.+!-]*)?$/ },
} as const;

export interface Binary {
  kind: "binary";
  archive: URL;
  sha256: string | undefined;
  /** Relative, and inside the archive. */
  cmd: string;
}

export interface Package {
  kind: keyof typeof PACKAGES;
  /** With its version. */
  specifier: string;
  name: string;
}

export interface Offer extends Omit<Engine, "command"> {
  version: string;
  distribution: Binary | Package;
}

const faulty = (field: string, value: unknown, expected: string): Error =>
  new Error(
    `its "${field}" in the registry must be ${expected}${typeof value === "string" ? `, not ${quoted(value)}` : ""}`,
  );

function readBinary({ archive, sha256, cmd }: JsonObject): Binary {
  if (typeof archive !== "string" || !/^https?:/i.test(archive) || !URL.canParse(archive)) {
    throw faulty("archive", archive, "an http or https URL");
  }
  const digest = asString(sha256)?.toLowerCase();
  if (sha256 != null && !/^[\da-f]{64}$/.test(digest ?? "")) throw faulty("sha256", sha256, "64 hexadecimal digits");
  const path = insidePath(asString(cmd) ?? "");
  if (!path) throw faulty("cmd", cmd, "a path inside the agent's folder");
  return { kind: "binary", archive: new URL(archive), sha256: digest, cmd: path };
}

function readPackage(kind: Package["kind"], fields: JsonObject): Package {
  const [specifier, name] = PACKAGES[kind].pattern.exec(asString(fields.package) ?? "") ?? [];
  if (!specifier || !name) throw faulty("package", fields.package, "a package's name and version");
  return { kind, specifier, name };
}

function readLaunch({ args, env }: JsonObject): Omit<Engine, "command"> {
  const launch = { args: args ?? [], env: env ?? {} };
  if (!engineTable({ agent: { command: "-", args: launch.args } })) throw faulty("args", args, "a list of strings");
  if (!engineTable({ agent: { command: "-", env: launch.env } })) throw faulty("env", env, "an object of strings");
  return launch as Omit<Engine, "command">;
}

/** A binary comes first, since it needs no other program. */
export function chooseOffer(agent: JsonObject, env: Environment): Offer {
  const { id, version } = agent;
  if (!AGENT_ID.test(asString(id) ?? "")) throw faulty("id", id, "lower-case letters, digits and hyphens");
  if (typeof version !== "string" || !VERSION.test(version)) throw faulty("version", version, 'text such as "1.2.0"');
  const distributions = asObject(agent.distribution);
  const build = asObject(distributions.binary)[PLATFORM];
  if (isObject(build)) return { version, distribution: readBinary(build), ...readLaunch(build) };

  const obstacles = distributions.binary ? [`it has no binary for ${PLATFORM}`] : [];
  for (const kind of ["npx", "uvx"] as const) {
    const [fields, { tool }] = [distributions[kind], PACKAGES[kind]];
    if (!isObject(fields)) continue;
    if (locateEngine(tool, { command: tool }, env).path) {
      return { version, distribution: readPackage(kind, fields), ...readLaunch(fields) };
    }
    obstacles.push(`its ${kind} package needs ${tool}, which is not on the PATH`);
  }
  throw new Error(obstacles.join(", and ") || "the registry has no binary, npx or uvx distribution of it");
}
