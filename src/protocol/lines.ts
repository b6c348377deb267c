const NEWLINE = 0x0a;
const DEFAULT_HEAD_BYTES = 4096;

/** The same JSON without U+2028 and U+2029, at which a peer on a newer Node's `readline` would cut the line. */
export function escapeLineSeparators(json: string): string {
  if (!json.includes("\u2028") && !json.includes("\u2029")) return json;
  return json.split("\u2028").join("\\u2028").split("\u2029").join("\\u2029");
}

export interface LineHandlers {
  /** A line without its ending and byte-order mark. Blank lines are skipped. */
  onLine(line: string): void;
  /** The start of a line that passed the limit. The rest of it is discarded. */
  onOverflow(head: string): void;
}

/** Cuts bytes into lines in linear time, so a character may be split across chunks. */
export class LineSplitter {
  /** Of the line last handed over, from 1 and counting blank ones. */
  lineNumber = 0;
  #pieces: Buffer[] = [];
  #heldBytes = 0;
  #discarding = false;

  constructor(
    private readonly handlers: LineHandlers,
    private readonly maxLineBytes: number,
    private readonly headBytes: number = Math.min(DEFAULT_HEAD_BYTES, maxLineBytes),
  ) {}

  push(chunk: Buffer): void {
    // Lines that lie wholly within a slice are then within the limit, and need no check of their own.
    for (let start = 0; start < chunk.length; start += this.maxLineBytes) {
      this.#pushSlice(chunk.length > this.maxLineBytes ? chunk.subarray(start, start + this.maxLineBytes) : chunk);
    }
  }

  /** Hands over a last line that has no ending. */
  end(): void {
    const line = Buffer.concat(this.#pieces, this.#heldBytes).toString();
    this.#pieces = [];
    this.#heldBytes = 0;
    this.#discarding = false;
    this.#emit(line);
  }

  #pushSlice(slice: Buffer): void {
    const first = slice.indexOf(NEWLINE);
    if (first === -1) {
      this.#hold(slice);
      return;
    }
    const last = slice.lastIndexOf(NEWLINE);
    const isLineOpen = this.#heldBytes > 0 || this.#discarding;
    if (isLineOpen) {
      this.#hold(slice.subarray(0, first));
      this.end();
    }
    const start = isLineOpen ? first + 1 : 0;
    if (start <= last) for (const line of slice.toString("utf8", start, last).split("\n")) this.#emit(line);
    if (last + 1 < slice.length) this.#hold(slice.subarray(last + 1));
  }

  #hold(piece: Buffer): void {
    if (this.#discarding || piece.length === 0) return;
    this.#pieces.push(piece);
    this.#heldBytes += piece.length;
    if (this.#heldBytes <= this.maxLineBytes) return;
    const head = Buffer.concat(this.#pieces, this.headBytes).toString();
    this.#pieces = [];
    this.#heldBytes = 0;
    this.#discarding = true;
    this.handlers.onOverflow(head);
  }

  #emit(text: string): void {
    this.lineNumber++;
    let line = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
    if (line.charCodeAt(line.length - 1) === 0x0d) line = line.slice(0, -1);
    if (line.trimStart() !== "") this.handlers.onLine(line);
  }
}
