// An export is JSON lines: a header, the session, its frames, each agent's log with its frames, and an end.
// Each line's `check` covers it and all before it, so an edit is found at its own line.
// schema/export.json specifies the lines; the types here must agree with it.
import { crc32 } from "node:zlib";
import type { AgentAbilities } from "../../protocol/acp.js";
import type { FrameKind } from "../../protocol/frame.js";
import type { JsonObject, SessionFrame } from "../../protocol/generated/types.js";
import { canonicalJson } from "../../protocol/json.js";
import type { Catalog } from "../../runstate/catalog.js";
import type { SessionState } from "../../runstate/state.js";
import type { AgentLogHeader } from "../entries.js";

export const EXPORT_FORMAT = "acp-runtime export";
export const EXPORT_VERSION = 1;

/**
 * What of a session's state travels. Its queue, permission rules, launch arguments and MCP servers do not:
 * importing somebody's file must not arrange for anything to be run.
 */
export const PORTABLE_FIELDS = [
  "sessionId",
  "createdAt",
  "engine",
  "cwd",
  "title",
  "labels",
  "parentSessionId",
  "continues",
  "continuedBy",
  "base",
  "state",
  "interruption",
  "version",
  "since",
  "reusableDraft",
  "executionId",
  "executionRole",
  "turnsEnded",
  "versionAtTurnEnd",
  "lastStopReason",
  "totals",
  "metrics",
] as const satisfies (keyof SessionState)[];

export type PortableState = Pick<SessionState, (typeof PORTABLE_FIELDS)[number]>;

export const portableState = (state: PortableState): PortableState =>
  Object.fromEntries(PORTABLE_FIELDS.map((field) => [field, state[field]])) as PortableState;

/** The frames that follow a record: from `firstSequence` up to, not including, `nextSequence`. */
export interface SequenceRange {
  firstSequence: number;
  nextSequence: number;
}

export interface SessionRecord extends SequenceRange {
  type: "session";
  session: PortableState;
  /** Its last turn was cancelled for a budget. Earlier releases neither write nor read this. */
  endedOnBudget?: true;
  /** Nor this. */
  isTitleFromHost?: true;
  offers: Pick<Catalog, "commands" | "configOptions" | "modes" | "models">;
  /** `hadLaunch` and `hadMcpServers` say that recovering the session takes settings that the export leaves out. */
  agent: { agentId: string; abilities: AgentAbilities | null; hadLaunch: boolean; hadMcpServers: boolean } | null;
}

export interface AgentRecord extends SequenceRange, AgentLogHeader {
  type: "agent";
}

export interface FrameRecord extends SessionFrame {
  type: "frame";
  kind: FrameKind;
  aside?: true;
}

export type ExportRecord =
  { type: "header"; format: string; version: number } | SessionRecord | AgentRecord | FrameRecord | { type: "end" };

/** A checksum of the record's values rather than its text, since another program may save the same JSON differently. */
export function nextCheck(previous: number, record: ExportRecord | JsonObject): number {
  // For a flat record, as frames are, a list of keys gives the same text much faster.
  const isFlat = Object.values(record).every((value) => typeof value !== "object");
  return crc32(isFlat ? JSON.stringify(record, Object.keys(record).sort()) : canonicalJson(record), previous);
}
