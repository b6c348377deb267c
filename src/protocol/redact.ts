import { Acp } from "./acp.js";
import type { JsonObject } from "./generated/types.js";
import { isObject, tryParse } from "./json.js";
import { type Hide, hideInArguments, hideInText, hideInUrl, isSecretName } from "./redact-arguments.js";
import { isTooDeep } from "./scan.js";

export const REDACTED = "[redacted]";

const SECRET_METHODS = new Set<unknown>([Acp.setProvider, "auth/login", "authenticate"]);
/** Fields of those params that only name things. Masking `openai` in every log line would help nobody. */
const NAMING_FIELDS = new Set(["providerId", "methodId", "apiType", "sessionId", "name"]);
const MAX_PARTS = 64;

export interface Redaction {
  message: JsonObject;
  /** The values taken out, for masking in free text. */
  secrets: string[];
}

function collectStrings(value: unknown, found: string[]): void {
  if (typeof value === "string" || typeof value === "number") found.push(String(value));
  else if (typeof value === "object" && value !== null) {
    for (const [name, field] of Object.entries(value)) if (!NAMING_FIELDS.has(name)) collectStrings(field, found);
  }
}

function hide(value: unknown, secrets: string[]): string {
  collectStrings(value, secrets);
  return REDACTED;
}

/** ACP lists variables and headers as `{name, value}`; some hosts send a plain map. */
function hideValues(pairs: unknown, secrets: string[]): unknown {
  if (Array.isArray(pairs)) {
    return pairs.map((pair) =>
      isObject(pair) && "value" in pair ? { ...pair, value: hide(pair.value, secrets) } : hide(pair, secrets),
    );
  }
  if (isObject(pairs))
    return Object.fromEntries(Object.entries(pairs).map(([name, value]) => [name, hide(value, secrets)]));
  return pairs === null ? null : hide(pairs, secrets);
}

/** A login or a query may turn up in a log whole, or as one of its values. */
const hideText =
  (secrets: string[]): Hide =>
  (secret) => {
    secrets.push(secret);
    for (const part of secret.split(/:|(?:^|&)[^=&]*=/, MAX_PARTS).slice(1)) secrets.push(part);
    return REDACTED;
  };

/** The object with each field as `change` gives it. It is copied only if one differs, so looking costs no memory. */
function changed(object: JsonObject, secrets: string[], change: typeof hideInServerField): JsonObject {
  let result = object;
  for (const name in object) {
    const field = change(name, object[name], secrets);
    if (field === object[name]) continue;
    if (result === object) result = { ...object };
    result[name] = field;
  }
  return result;
}

function hideInServerField(name: string, value: unknown, secrets: string[]): unknown {
  if (name === "env" || name === "headers") return hideValues(value, secrets);
  if (name === "args" && Array.isArray(value)) return hideInArguments(value, hideText(secrets));
  if (name === "_meta") return hideInMeta(value, secrets);
  if (typeof value !== "string") return isObject(value) ? changed(value, secrets, hideInServerField) : value;
  if (/ur[il]$/i.test(name)) return hideInUrl(value, hideText(secrets));
  if (name === "command" || name === "args") return hideInText(value, hideText(secrets));
  return isSecretName(name) ? hide(value, secrets) : value;
}

const hideInServer = (server: unknown, secrets: string[]): unknown =>
  isObject(server) ? changed(server, secrets, hideInServerField) : server;

function hideInServers(servers: unknown, secrets: string[]): unknown {
  if (Array.isArray(servers)) return servers.map((server) => hideInServer(server, secrets));
  if (!isObject(servers)) return servers;
  return Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, hideInServer(server, secrets)]));
}

function hideInMetaField(name: string, value: unknown, secrets: string[]): unknown {
  if (name === "mcpServers") return hideInServers(value, secrets);
  if (name === "settings" && typeof value === "string") {
    // Claude takes its settings as JSON text too.
    const before = secrets.length;
    const hidden = isTooDeep(value) ? value : hideInMeta(tryParse(value), secrets);
    return secrets.length > before ? JSON.stringify(hidden) : value;
  }
  if (name !== "env" && name !== "headers" && name !== "http_headers") return hideInMeta(value, secrets);
  // A bare word, as in `env: "staging"`, sets no variable.
  return typeof value === "object" || /[=:]/.test(String(value)) ? hideValues(value, secrets) : value;
}

/** Hosts pass an agent's own options under `_meta`, at any depth. */
function hideInMeta(value: unknown, secrets: string[]): unknown {
  if (isObject(value)) return changed(value, secrets, hideInMetaField);
  return Array.isArray(value) ? value.map((item) => hideInMeta(item, secrets)) : value;
}

function hideInBodyField(name: string, value: unknown, secrets: string[]): unknown {
  if (typeof value !== "object") return value;
  if (name === "mcpServers") return hideInServers(value, secrets);
  if (name === "_meta") return hideInMeta(value, secrets);
  if (name === "prompt" && Array.isArray(value)) return value.map((block) => hideInPart(block, secrets));
  return hideInPart(value, secrets);
}

/** A part of params or of a result: an update, the capabilities, a prompt's block. */
const hideInPart = (part: unknown, secrets: string[]): unknown =>
  isObject(part) && part._meta !== undefined ? { ...part, _meta: hideInMeta(part._meta, secrets) } : part;

export function hasMcpSecrets(mcpServers: unknown): boolean {
  const secrets: string[] = [];
  hideInServers(mcpServers, secrets);
  return secrets.length > 0;
}

/** The message without its secrets, whichever way it travels; `undefined` if it has none. */
export function redact(message: JsonObject): Redaction | undefined {
  const secrets: string[] = [];
  const key = message.method === undefined ? "result" : "params";
  const body = message[key];
  if (SECRET_METHODS.has(message.method) && body !== undefined) {
    return { message: { ...message, params: hide(body, secrets) }, secrets };
  }
  if (!isObject(body)) return undefined;
  let hidden = changed(body, secrets, hideInBodyField);
  if (message.method === Acp.createTerminal && body.env) hidden = { ...hidden, env: hideValues(body.env, secrets) };
  return secrets.length === 0 ? undefined : { message: { ...message, [key]: hidden }, secrets };
}

/** An agent is better off without a group of settings than with `[redacted]` for their values. */
export function withoutRedacted(params: JsonObject): JsonObject {
  const fields = Object.entries(params).flatMap(([name, value]): [string, unknown][] => {
    if (!JSON.stringify(value ?? null).includes(REDACTED)) return [[name, value]];
    return isObject(value) ? [[name, withoutRedacted(value)]] : [];
  });
  return Object.fromEntries(fields);
}
