import type { SessionRow, Usage } from "../../protocol/generated/types.js";
import { firstCharacters, stripEscapes } from "../../protocol/text.js";

/** What an agent or user wrote, made safe for a terminal and fitted to one line. */
export function oneLine(text: string, maxCharacters = Infinity): string {
  const line = stripEscapes(text).replace(/\s+/g, " ").trim();
  return firstCharacters(line, maxCharacters) === line ? line : `${firstCharacters(line, maxCharacters - 1)}…`;
}

/** The same for text of many lines, each after `prefix`. */
export const indented = (text: string, prefix: string): string =>
  stripEscapes(text)
    .replace(/^\n+/, "")
    .trimEnd()
    .split("\n")
    .map((line) => (line === "" ? prefix.trimEnd() : prefix + line))
    .join("\n");

/** JSON.stringify leaves in some characters that terminals obey or that line readers break at. */
export const safeJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

export function byteSize(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

const SECONDS_IN = { y: 365 * 86_400, d: 86_400, h: 3600, m: 60, s: 1 };

export function relativeTime(time: number, now: number = Date.now()): string {
  const seconds = (now - time) / 1000;
  const [unit, size] = Object.entries(SECONDS_IN).find(([, size]) => seconds >= size) ?? [];
  return size ? `${Math.floor(seconds / size)}${unit} ago` : "just now";
}

export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const [large, small, units] =
    whole < 3600 ? [whole / 60, whole % 60, "ms"] : [whole / 3600, (whole % 3600) / 60, "hm"];
  return `${Math.floor(large)}${units[0]}${String(Math.floor(small)).padStart(2, "0")}${units[1]}`;
}

/** A single turn often costs less than a cent. */
export const money = ({ cost, currency }: Pick<Usage, "cost" | "currency">): string =>
  cost === null ? "-" : `${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)} ${currency ?? ""}`.trimEnd();

export const nameOf = ({ title, firstPrompt }: Pick<SessionRow, "title" | "firstPrompt">): string =>
  title || (firstPrompt ?? "");

/** Local time, as in `2026-03-01 23:05:09`. */
export const localTime = (time: number): string => new Date(time).toLocaleString("sv-SE");
