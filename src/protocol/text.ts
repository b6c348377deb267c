// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are what this file is about

// Strings (a title, a link, clipboard data), control sequences, and the short escapes.
const ESCAPE_SEQUENCE =
  /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)?|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?/g;
// Other controls, and the marks that reorder text on the screen.
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Plain text: terminal escape sequences and control characters, other than tab and newline, are removed. */
export const stripEscapes = (text: string): string => text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL_CHARACTER, "");

/** For text that is to be judged, such as a command, of which `stripEscapes` could hide a part. */
export const showEscapes = (text: string): string =>
  text.replace(CONTROL_CHARACTER, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

const LAST_ESCAPE = /[\x1b\x90\x98\x9b\x9d-\x9f][^\x1b\x90\x98\x9b\x9d-\x9f]*$/;

/** `stripEscapes` for text that comes in pieces, which may end in the middle of a sequence or of a character. */
export class StreamedText {
  #unfinished = "";

  next(piece: string): string {
    const text = this.#unfinished + piece;
    const [sequence = ""] = LAST_ESCAPE.exec(text) ?? [];
    if (sequence !== "" && stripEscapes(`${sequence}a`) === "") {
      // Its start and its last character say what may follow, however long it is.
      this.#unfinished = sequence.slice(0, 2) + sequence.slice(2).slice(-1);
      return stripEscapes(text);
    }
    this.#unfinished = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    return stripEscapes(text.slice(0, text.length - this.#unfinished.length));
  }
}

/** The first `count` characters, never half of one. */
export function firstCharacters(text: string, count: number): string {
  return text.length <= count
    ? text
    : Array.from(text.slice(0, 2 * count))
        .slice(0, count)
        .join("");
}
