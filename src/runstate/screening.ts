// Looks for the titles of `deny` and `ask` rules wherever an agent may have put a command.
import type { JsonObject, Permissions } from "../protocol/generated/types.js";
import { isObject } from "../protocol/json.js";
import { matchesGlob } from "./glob.js";
import type { Sighting } from "./state.js";

type Found = Sighting["found"];

/** From the least sure that it is the command to the surest. */
const RANKS: Found[] = ["none", "elsewhere", "input", "command"];
const COMMAND_FIELD = /^(cmd|command|command_?line|script|argv?|args)$/i;

export const surer = (one: Found, other: Found): Found => (RANKS.indexOf(one) > RANKS.indexOf(other) ? one : other);

export const globsOf = ({ deny = [], ask = [] }: Permissions): string[] => [
  ...new Set([...deny, ...ask].flatMap(({ title }) => title ?? [])),
];

/** The strings in a value. A list of words counts as one line too, as does a `command` with its `args`. */
function* textsIn(value: unknown, found: Found): Generator<[text: string, found: Found]> {
  if (typeof value === "string") yield [value, found];
  else if (Array.isArray(value)) {
    if (value.every((word) => typeof word === "string")) yield [value.join(" "), found];
    for (const item of value) yield* textsIn(item, found);
  } else if (isObject(value)) {
    const { command, args } = value;
    if (typeof command === "string" && Array.isArray(args)) yield [[command, ...args].join(" "), "command"];
    for (const [name, field] of Object.entries(value))
      yield* textsIn(field, COMMAND_FIELD.test(name) ? "command" : found);
  }
}

/** Where each glob matches a tool call, or an update of one. `rest` is whatever else was said about it. */
export function screen(globs: readonly string[], { title, command, rawInput }: JsonObject, rest: unknown): Sighting[] {
  const texts = [
    ...textsIn([title, command, null], "command"),
    ...textsIn(rawInput, "input"),
    ...textsIn(rest, "elsewhere"),
  ];
  return globs.map((glob) => {
    const matches = texts.filter(([text]) => matchesGlob(glob, text));
    return { glob, found: matches.map(([, found]) => found).reduce(surer, "none") };
  });
}

export const foundIn = (sightings: readonly Sighting[] | undefined, glob: string): Found | undefined =>
  sightings?.find((sighting) => sighting.glob === glob)?.found;
