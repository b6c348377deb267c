// A tool's `rawOutput` as text. It has no schema: each agent puts what a command printed under keys of its own.
import type { ContentBlock } from "../protocol/generated/types.js";
import { asObject, isObject } from "../protocol/json.js";
import { contentText } from "./content.js";

const OUTPUT_KEY = /^(?:(?:aggregated|formatted)_?)?output$|^(?:stdout|stderr|content|text|result)$/i;
const BLOCK_TYPES = new Set<unknown>(["image", "audio", "resource_link"]);
/** What lies deeper is shown as JSON. */
const MAX_DEPTH = 8;

function collect(value: unknown, path: string, depth: number, found: { output: Set<string>; facts: string[] }): void {
  if (value === null || value === undefined || value === "") return;
  if (typeof value !== "object" || depth === MAX_DEPTH) {
    const text = typeof value === "string" ? value.replace(/\n$/, "") : JSON.stringify(value);
    if (path === "") found.output.add(text);
    else found.facts.push(`${path}: ${text}`);
  } else if (BLOCK_TYPES.has(asObject(value).type)) found.output.add(contentText([value as ContentBlock]));
  else {
    for (const [key, field] of Object.entries(value)) {
      if (key === "type" && field === "text") continue;
      const step = !isObject(value) || OUTPUT_KEY.test(key) ? "" : key;
      // Some agents say the same under several keys, but a list may well repeat itself.
      if (!isObject(value) && path === "" && typeof field === "string") found.facts.push(field);
      else collect(field, [path, step].filter(Boolean).join("."), depth + 1, found);
    }
  }
}

/** What was printed, and then a line for each other field, such as `exitCode: 2`. */
export function rawOutputText(rawOutput: unknown): string {
  if (typeof rawOutput === "string") return rawOutput;
  const found = { output: new Set<string>(), facts: [] };
  collect(rawOutput, "", 0, found);
  return [...found.output, ...found.facts].join("\n");
}
