import { Acp } from "./acp.js";
import type { JsonObject } from "./generated/types.js";
import { isObject } from "./json.js";

export const REDACTED = "[redacted]";

const SECRET_METHODS = new Set<unknown>([Acp.setProvider, "auth/login", "authenticate"]);
/** Fields of those params that only name things. Masking `openai` in every log line would help nobody. */
const NAMING_FIELDS = new Set(["providerId", "methodId", "apiType", "sessionId", "name"]);

export interface Redaction {
  message: JsonObject;
  /** The values taken out, for masking in free text. */
  secrets: string[];
}

function collectStrings(value: unknown, found: string[]): void {
  if (typeof value === "string") found.push(value);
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

/** Works on the text, since a URL that does not parse can still hold a password. */
function hideInUrl(url: string, secrets: string[]): string {
  const keep = (secret: string, separators: RegExp): void => {
    secrets.push(secret, ...secret.split(separators).slice(1));
  };
  return url
    .replace(/^([^/?#]*\/\/)([^/?#]*)@/, (_, scheme: string, credentials: string) => {
      keep(credentials, /:/);
      return `${scheme}${REDACTED}@`;
    })
    .replace(/\?(.+)/s, (_, query: string) => {
      keep(query, /(?:^|&)[^=&]*=/);
      return `?${REDACTED}`;
    });
}

function hideInServer(server: unknown, secrets: string[]): unknown {
  if (!isObject(server)) return server;
  const { env, headers, url } = server;
  return {
    ...server,
    ...(env !== undefined && { env: hideValues(env, secrets) }),
    ...(headers !== undefined && { headers: hideValues(headers, secrets) }),
    ...(typeof url === "string" && { url: hideInUrl(url, secrets) }),
  };
}

function hideInServers(servers: unknown, secrets: string[]): unknown {
  if (Array.isArray(servers)) return servers.map((server) => hideInServer(server, secrets));
  if (!isObject(servers)) return servers;
  return Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, hideInServer(server, secrets)]));
}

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
  let hidden: JsonObject | undefined;
  if (body.mcpServers !== undefined) hidden = { ...body, mcpServers: hideInServers(body.mcpServers, secrets) };
  else if (message.method === Acp.createTerminal && body.env) hidden = { ...body, env: hideValues(body.env, secrets) };
  return secrets.length === 0 ? undefined : { message: { ...message, [key]: hidden }, secrets };
}
