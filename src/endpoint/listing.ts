import { resolve } from "node:path";
import type { Client } from "../client/index.js";
import { invalidParams } from "../protocol/errors.js";
import type { JsonObject, SessionRow } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";

/** A page holds at least this many, unless it is the last. */
const PAGE_SESSIONS = 50;

export interface ListingDependencies {
  client: Pick<Client, "call">;
  agents: Pick<Agents, "launch">;
}

function optionalText(name: string, value: unknown): string | undefined {
  if (typeof value === "string" || value === undefined || value === null) return value ?? undefined;
  throw invalidParams(`${name} must be a string`);
}

/** This engine's sessions in the journal, latest activity first. */
export async function listSessions({ client, agents }: ListingDependencies, params: unknown): Promise<JsonObject> {
  const cwd = optionalText("cwd", asObject(params).cwd);
  let cursor = optionalText("cursor", asObject(params).cursor);
  const isWanted = (row: SessionRow): boolean =>
    row.engine === agents.launch.engine &&
    row.parentSessionId === null &&
    (cwd === undefined || resolve(row.cwd) === resolve(cwd)) &&
    // Editors open many sessions that are never prompted, and agents cannot load those.
    !(row.reusableDraft && row.agentId === null);
  const rows: SessionRow[] = [];
  do {
    const page = await client.call("listSessions", { cursor });
    rows.push(...page.sessions.filter(isWanted));
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && rows.length < PAGE_SESSIONS);
  const sessions = rows.map(({ sessionId, cwd, title, lastActivityAt }) => {
    return { sessionId, cwd, title: title || undefined, updatedAt: new Date(lastActivityAt).toISOString() };
  });
  return { sessions, nextCursor: cursor };
}
