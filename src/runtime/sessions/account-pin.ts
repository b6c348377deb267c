// Tells whether two environments choose the same account, without storing a variable that does.
import { createHmac, randomBytes } from "node:crypto";
import type { AccountPin } from "../../protocol/generated/types.js";
import { matchesGlob } from "../../runstate/glob.js";
import type { Origin, PinnedAccount, Secrets } from "../../runstate/origin.js";

type Environment = Readonly<Record<string, string>>;

// docs/turns.md lists these three.
const CHOOSES_ACCOUNT = [
  ...["*_KEY", "*_APIKEY", "*_KEY_ID", "*_TOKEN", "*_SECRET", "*_PASSWORD", "*_CREDENTIALS"],
  ...["*_BASE_URL", "*_API_BASE", "*_API_URL", "*_API_HOST", "*_ENDPOINT", "*_CONFIG_DIR", "*_CONFIG_HOME"],
  ...["HOME", "USERPROFILE", "APPDATA", "XDG_DATA_HOME", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "QWEN_HOME"],
  ...["ANTHROPIC_*", "CLAUDE_CODE_USE_*", "OPENAI_*", "AZURE_*", "AWS_*", "GOOGLE_*", "OPENCODE_CONFIG*"],
  ...["CODEX_CONFIG", "MODEL_PROVIDER", "DEFAULT_AUTH_REQUEST", "OPENCODE_AUTH_CONTENT"],
  ...["KILO_CONFIG*", "KILO_AUTH_CONTENT", "KILO_ORG_ID", "PI_CODING_AGENT_DIR"],
  ...["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_PROVIDER*"],
];
/** Shells and desktops give these a new value in every window. */
const CHANGES_BY_ITSELF = [
  "STARSHIP_SESSION_KEY",
  "KITTY_PUBLIC_KEY",
  "XDG_ACTIVATION_TOKEN",
  "VSCODE_*",
  "GEMINI_CLI_IDE_*",
];
const HARMLESS = ["PATH", "PATHEXT", "LANG", "LANGUAGE", "LC_*", "TZ", "SHELL"];

const isAmong = (globs: string[], name: string): boolean => globs.some((glob) => matchesGlob(glob, name.toUpperCase()));

const choosesAccount = (name: string, also: string[]): boolean =>
  also.includes(name) || (isAmong(CHOOSES_ACCOUNT, name) && !isAmong(CHANGES_BY_ITSELF, name));

function digestsOf(env: Environment, salt: string, also: string[]): Record<string, string> {
  const chosen = Object.entries(env).filter(([name]) => choosesAccount(name, also));
  const digest = (name: string, value: string): string =>
    createHmac("sha256", salt).update(`${name}=${value}`).digest("base64url");
  return Object.fromEntries(chosen.map(([name, value]) => [name, digest(name, value)]));
}

export function pinAccount(env: Environment, { variables = [] }: AccountPin): PinnedAccount {
  const salt = randomBytes(16).toString("base64url");
  const harmless = Object.entries(env).filter(([name]) => isAmong(HARMLESS, name) && !choosesAccount(name, variables));
  return { salt, variables, digests: digestsOf(env, salt, variables), storedEnv: Object.fromEntries(harmless) };
}

/** The names of the variables that choose another account in `env`. To be unset counts as a value. */
export function differingVariables({ salt, variables, digests }: PinnedAccount, env: Environment): string[] {
  const present = digestsOf(env, salt, variables);
  return Object.keys({ ...digests, ...present })
    .filter((name) => digests[name] !== present[name])
    .sort();
}

/** The same for a session. One that is not pinned is held to the variables that its host gave, while those are known. */
export function differingFrom({ account }: Origin, secrets: Secrets | undefined, env: Environment): string[] {
  if (account) return differingVariables(account, env);
  const given = Object.entries(secrets?.env ?? {});
  return given.flatMap(([name, value]) => (choosesAccount(name, []) && (env[name] ?? null) !== value ? name : []));
}
