// Recognises a line that is the last chunk again with another text, without parsing it.
import { updateOf } from "./acp.js";
import type { JsonObject } from "./generated/types.js";
import { asObject, tryParse } from "./json.js";
import { redact } from "./redact.js";

const MAX_LINE_LENGTH = 4096;
const TEXT_KEY = '"text":';
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them within a string
const NEEDS_PARSING = /["\\\x00-\x1f]/;
/** Several of these mean just what one with all their texts would. */
const JOINABLE: readonly unknown[] = ["agent_message_chunk", "agent_thought_chunk"];

const contentOf = (message: unknown): JsonObject => asObject(updateOf(asObject(message)).content);

export class ChunkPattern {
  /** `undefined` unless the message is a short chunk of text. */
  static of(line: string, message: JsonObject): ChunkPattern | undefined {
    const { text } = contentOf(message);
    if (typeof text !== "string" || line.length > MAX_LINE_LENGTH) return undefined;
    if (!JOINABLE.includes(updateOf(message).sessionUpdate) || redact(message)) return undefined;
    const field = TEXT_KEY + JSON.stringify(text);
    const start = line.lastIndexOf(field);
    if (start === -1) return undefined;
    return new ChunkPattern(line.slice(0, start + TEXT_KEY.length + 1), line.slice(start + field.length - 1), text);
  }

  #isSound: boolean | undefined;

  private constructor(
    readonly before: string,
    readonly after: string,
    private readonly modelText: string,
  ) {}

  /** The line's text as it is written there, if the line fits. */
  textOf(line: string): string | undefined {
    const { before, after } = this;
    const end = line.length - after.length;
    if (end < before.length || line.slice(0, before.length) !== before || line.slice(end) !== after) return undefined;
    const text = line.slice(before.length, end);
    if (NEEDS_PARSING.test(text) && typeof tryParse(`"${text}"`) !== "string") return undefined;
    return this.#holdsTheText() ? text : undefined;
  }

  /** Some other field may have had the same name and value. */
  #holdsTheText(): boolean {
    if (this.#isSound !== undefined) return this.#isSound;
    const other = this.modelText === "a" ? "b" : "a";
    this.#isSound = contentOf(tryParse(this.before + other + this.after)).text === other;
    return this.#isSound;
  }
}
