import type { Client } from "../client/index.js";
import { invalidParams } from "../protocol/errors.js";
import type { JsonObject, SessionRow } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import { presentPlace, realDirectory } from "./directories.js";
import { ARCHIVED, rootsOf } from "./labels.js";

/** A page holds at least this many, unless it is the last. */
const PAGE_SESSIONS = 50;

export interface ListingDependencies {
  client: Pick<Client, "call">;
  agents: Pick<Agents, "launch" | "canArchive">;
}

function optionalText(name: string, value: unknown): string | undefined {
  if (typeof value === "string" || value === undefined || value === null) return value ?? undefined;
  throw invalidParams(`${name} must be a string`);
}

/** This engine's sessions in the journal, latest activity first. */
export async function listSessions({ client, agents }: ListingDependencies, params: unknown): Promise<JsonObject> {
  const cwd = optionalText("cwd", asObject(params).cwd);
  let cursor = optionalText("cursor", asObject(params).cursor);
  const archived = optionalText("archived", asObject(params).archived) ?? "exclude";
  if (!["exclude", "include", "only"].includes(archived))
    throw invalidParams("archived must be exclude, include or only");
  const wanted = cwd === undefined ? undefined : realDirectory(cwd);
  const placeOf = (row: SessionRow): string => presentPlace(row.cwd, agents.launch.cwd) ?? row.cwd;
  const isArchived = (row: SessionRow): boolean => row.labels[ARCHIVED] !== undefined;
  const isWanted = (row: SessionRow): boolean =>
    row.engine === agents.launch.engine &&
    row.parentSessionId === null &&
    // Editors open many sessions that are never prompted, and agents cannot load those.
    !row.reusableDraft &&
    (archived === "include" || isArchived(row) === (archived === "only")) &&
    (wanted === undefined || realDirectory(placeOf(row)) === wanted);
  const rows: SessionRow[] = [];
  do {
    const page = await client.call("listSessions", { cursor });
    rows.push(...page.sessions.filter(isWanted));
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && rows.length < PAGE_SESSIONS);
  const sessions = rows.map((row) => {
    const roots = rootsOf(row.labels);
    return {
      sessionId: row.sessionId,
      cwd: placeOf(row),
      title: row.title || undefined,
      updatedAt: new Date(row.lastActivityAt).toISOString(),
      ...(roots.length > 0 && { additionalDirectories: roots }),
      ...((agents.canArchive || isArchived(row)) && { archived: isArchived(row) }),
    };
  });
  return { sessions, nextCursor: cursor };
}
