// Nearly all frames are chunks of streamed text, each the same as the last but for its text. Parsing is the largest
// cost of a frame, so such a line is checked against the last one and only its text is read.
import type { JsonObject } from "./generated/types.js";
import { asObject, tryParse } from "./json.js";

const MAX_LINE_LENGTH = 4096;
const TEXT_KEY = '"text":';
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them within a string
const NEEDS_PARSING = /["\\\x00-\x1f]/;

const contentOf = (message: unknown): JsonObject =>
  asObject(asObject(asObject(asObject(message).params).update).content);

export class ChunkPattern {
  /** `undefined` unless the message is a short update with a text. */
  static of(line: string, message: JsonObject): ChunkPattern | undefined {
    const { text } = contentOf(message);
    if (typeof text !== "string" || line.length > MAX_LINE_LENGTH) return undefined;
    const field = TEXT_KEY + JSON.stringify(text);
    const start = line.lastIndexOf(field);
    if (start === -1) return undefined;
    return new ChunkPattern(line.slice(0, start + TEXT_KEY.length + 1), line.slice(start + field.length - 1), message);
  }

  #isSound: boolean | undefined;

  private constructor(
    private readonly before: string,
    private readonly after: string,
    private readonly model: JsonObject,
  ) {}

  /** What `JSON.parse` would give, if the line fits. Parts of it are shared, so it must not be changed. */
  read(line: string): JsonObject | undefined {
    const { before, after, model } = this;
    const end = line.length - after.length;
    if (end < before.length || line.slice(0, before.length) !== before || line.slice(end) !== after) return undefined;
    const written = line.slice(before.length, end);
    const text = NEEDS_PARSING.test(written) ? tryParse(`"${written}"`) : written;
    if (typeof text !== "string" || !this.#holdsTheText()) return undefined;
    const params = model.params as JsonObject;
    const update = params.update as JsonObject;
    return {
      ...model,
      params: { ...params, update: { ...update, content: { ...(update.content as JsonObject), text } } },
    };
  }

  /** Some other field may have had the same name and value. */
  #holdsTheText(): boolean {
    if (this.#isSound !== undefined) return this.#isSound;
    const other = contentOf(this.model).text === "a" ? "b" : "a";
    this.#isSound = contentOf(tryParse(this.before + other + this.after)).text === other;
    return this.#isSound;
  }
}
