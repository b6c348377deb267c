import { UsageError } from "../usage-error.js";

const MAX_CANDIDATES_SHOWN = 10;

/** The one of `ids` that is `prefix`, or else the only one that starts so. */
export function idByPrefix(ids: string[], prefix: string): string {
  if (prefix === "") throw new UsageError("the session id is empty");
  const found = ids.includes(prefix) ? [prefix] : ids.filter((id) => id.startsWith(prefix));
  if (found.length === 1) return found[0] as string;
  const list = (some: string[]): string => ["", ...some.slice(0, MAX_CANDIDATES_SHOWN)].join("\n  ");
  if (found.length > 1)
    throw new Error(`${prefix} is ambiguous: ${found.length} session ids start with it${list(found)}`);
  const latest = ids.length > 0 ? `. The latest:${list(ids)}` : "";
  throw new Error(`no session has the id ${prefix}; \`acp-runtime sessions\` lists them${latest}`);
}
