// What a person must see to decide on a tool call: whole, however long, and with nothing left invisible.
import type { JsonObject, ToolCallItem } from "../../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../../protocol/json.js";
import { showEscapes } from "../../protocol/text.js";
import { toolOutput } from "../../transcript/describe.js";
import { type DiffLine, diffOf } from "../../transcript/diff.js";
import { indented } from "./format.js";
import { paint, type Style } from "./style.js";

const DIFF_LOOKS: Record<DiffLine["kind"], [mark: string, style?: Style]> = {
  added: ["+", "green"],
  removed: ["-", "red"],
  same: [" "],
  head: ["", "cyan"],
};

export const verbatim = (text: string, prefix: string): string => indented(showEscapes(text), prefix);

/** The words of a command are quoted where that tells them apart. */
function commandOf({ command, rawInput }: JsonObject): string | undefined {
  const given = command ?? asObject(rawInput).command;
  if (!Array.isArray(given)) return asString(given);
  return given
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${String(word).replaceAll("'", "'\\''")}'`))
    .join(" ");
}

/** Input that nothing else shows: all of it for a tool that has neither a command nor a diff. */
function otherInput({ rawInput }: JsonObject, hasCommand: boolean, hasDiff: boolean): string[] {
  if (rawInput === undefined || hasDiff) return [];
  if (!isObject(rawInput)) return [verbatim(asString(rawInput) ?? JSON.stringify(rawInput), "  input: ")];
  return Object.entries(rawInput)
    .filter(([name, value]) => value !== null && !(hasCommand && name === "command"))
    .map(([name, value]) => verbatim(`${name}: ${asString(value) ?? JSON.stringify(value)}`, "  | "));
}

export function toolCallDetails(toolCall: JsonObject, stream: NodeJS.WriteStream): string[] {
  const command = commandOf(toolCall);
  const content = asArray(toolCall.content).map(asObject);
  const diffs = content.filter(({ type }) => type === "diff").map(diffOf);
  const paths = asArray(toolCall.locations).flatMap((location) => asString(asObject(location).path) ?? []);
  const text = toolOutput({
    toolCall: { content: content.filter(({ type }) => type !== "diff") },
  } as unknown as ToolCallItem);
  const diffLine = ({ kind, text }: DiffLine): string => {
    const [mark, style] = DIFF_LOOKS[kind];
    const line = `  | ${mark}${showEscapes(text)}`;
    return style ? paint(style, line, stream) : line;
  };
  return [
    ...(command ? [verbatim(command, "  $ ")] : []),
    ...paths
      .filter((path) => !diffs.some((diff) => diff.paths.includes(path)))
      .map((path) => verbatim(path, "  path: ")),
    ...otherInput(toolCall, command !== undefined, diffs.length > 0),
    ...(text.trim() ? [verbatim(text, "  | ")] : []),
    ...diffs.flatMap((diff) => [...diff.paths.map((path) => verbatim(path, "  path: ")), ...diff.lines.map(diffLine)]),
  ];
}
