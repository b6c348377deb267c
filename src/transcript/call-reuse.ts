// Agents use a tool call's id again, and version 2 does not say which update is a call's first.
import { isFinalToolStatus } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import type { ToolEdit } from "./edits.js";

export const runsInBackground = (toolCall: JsonObject): boolean =>
  Boolean(asObject(asObject(toolCall._meta).alwith).runInBackground);

export const isUnderWay = (toolCall: JsonObject): boolean =>
  runsInBackground(toolCall) || toolCall.status === "in_progress" || toolCall.status === "paused";

/** By the agent's own word, where a turn's end only cuts a call short. */
export const hasFinished = ({ status }: JsonObject): boolean => status === "completed" || status === "failed";

/** Whether the edit reads like a call's first. */
export function looksLikeStart({ announces, fields: { title, kind, status } }: ToolEdit): boolean {
  if (announces) return true;
  if (typeof title !== "string" || isFinalToolStatus(status)) return false;
  return typeof kind === "string" || typeof status === "string";
}

/** Whether it says more than how a call turned out. */
export const mayBeStart = ({
  announces,
  permission,
  fields: { title, name, kind, rawInput, status },
}: ToolEdit): boolean =>
  Boolean(announces || permission || title || name || kind || rawInput || (status && !isFinalToolStatus(status)));

/** Whether `fields`, which could begin a call, are news of this one from an earlier turn. */
export function outlivesTurn(toolCall: JsonObject, { title, status }: JsonObject): boolean {
  if (toolCall.status === "cancelled") return status === "failed" || status === "cancelled";
  if (hasFinished(toolCall) || toolCall.status === "interrupted" || status === "pending") return false;
  if (typeof title !== "string" || runsInBackground(toolCall)) return true;
  const [ends, isSame] = [isFinalToolStatus(status), title === toolCall.title];
  return isUnderWay(toolCall) ? ends || isSame : ends && isSame;
}
