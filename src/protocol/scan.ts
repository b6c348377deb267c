// Questions about JSON text that must be answered without parsing it, each in one pass.
import type { RequestId } from "./generated/types.js";
import { tryParse } from "./json.js";
import { MAX_FRAME_DEPTH } from "./limits.js";

const opens = (character: string | undefined): boolean => character === "{" || character === "[";
const closes = (character: string | undefined): boolean => character === "}" || character === "]";

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}

function closingQuote(text: string, opening: number): number {
  let index = text.indexOf('"', opening + 1);
  while (index !== -1 && isEscaped(text, index)) index = text.indexOf('"', index + 1);
  return index === -1 ? text.length : index;
}

export function isTooDeep(text: string): boolean {
  if (text.length <= 2 * MAX_FRAME_DEPTH) return false;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = closingQuote(text, index);
    else if (opens(character) && ++depth > MAX_FRAME_DEPTH) return true;
    else if (closes(character)) depth--;
  }
  return false;
}

/** The top-level `id` of a request that is cut short or otherwise unreadable. */
export function sniffId(text: string): RequestId | undefined {
  const idField = /"id"\s*:\s*("(?:[^"\\]|\\.){0,1024}"|-?\d[\d.eE+-]{0,32})/y;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (opens(character)) depth++;
    else if (closes(character)) depth--;
    else if (character === '"') {
      idField.lastIndex = index;
      const value = depth === 1 ? idField.exec(text)?.[1] : undefined;
      if (value !== undefined) return tryParse(value) as RequestId | undefined;
      index = closingQuote(text, index);
    }
  }
  return undefined;
}

/** Where the object that ends `text` begins, or -1. */
export function startOfLastObject(text: string): number {
  if (!text.endsWith("}")) return -1;
  let depth = 0;
  let inString = false;
  for (let index = text.length - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) inString = !inString;
    else if (inString) continue;
    else if (closes(character)) depth++;
    else if (opens(character) && --depth === 0) return index;
  }
  return -1;
}
