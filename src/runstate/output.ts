// Keeps the start of a turn's last message, which a notification can show.
import type { JsonObject } from "../protocol/generated/types.js";
import { asArray, asObject, asString } from "../protocol/json.js";
import { firstCharacters } from "../protocol/text.js";
import type { Draft } from "./draft.js";

const OUTPUT_CHARACTERS = 500;
/** A character may take two code units, so this many always hold enough. */
const KEPT_CODE_UNITS = 2 * OUTPUT_CHARACTERS;

const SURROGATE = /[\ud800-\udfff]/;

/** Until the output is long enough, each chunk costs a write of the state. */
const isEnough = (output: string): boolean =>
  output.length >= KEPT_CODE_UNITS || (output.length >= OUTPUT_CHARACTERS && !SURROGATE.test(output));

const textOf = (block: unknown): string => asString(asObject(block).text) ?? "";

export const shortOutput = (output: string): string => firstCharacters(output, OUTPUT_CHARACTERS);

export function followChunk(draft: Draft, update: JsonObject): void {
  const { turn } = draft.state;
  const outputId = asString(update.messageId) ?? "";
  if (!turn || (turn.outputId === outputId && isEnough(turn.output))) return;
  const text = textOf(update.content);
  const soFar = turn.outputId === outputId ? turn.output : "";
  if (text !== "") draft.setTurn({ outputId, output: (soFar + text).slice(0, KEPT_CODE_UNITS) });
}

export function followWholeMessage(draft: Draft, { messageId, content }: JsonObject): void {
  if (content === undefined) return;
  const output = asArray(content).map(textOf).join("").slice(0, KEPT_CODE_UNITS);
  draft.setTurn({ outputId: asString(messageId) ?? null, output });
}

/** Without ids, a message lasts until the agent does something else. */
export function endAnonymousMessage(draft: Draft): void {
  if (draft.state.turn?.outputId === "") draft.setTurn({ outputId: null });
}
