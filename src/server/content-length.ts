// vscode-jsonrpc's own reader holds a frame of any size, and loses its place after a bad header. This one does neither.
import { FRAME_SIZE_LIMIT, KIB, MAX_FRAME_BYTES } from "../protocol/limits.js";
import type { InputHandlers } from "./input.js";

const MAX_HEADER_BYTES = 8 * KIB;
const HEADER_END = "\r\n\r\n";
const NO_HEADER = "a frame must begin with a Content-Length header";

export class ContentLengthSplitter {
  #header: Buffer = Buffer.alloc(0);
  #body: { pieces: Buffer[]; missingBytes: number; isTooLarge: boolean } | undefined;

  constructor(private readonly handlers: InputHandlers) {}

  push(chunk: Buffer): void {
    for (let rest = chunk; rest.length > 0 || this.#body?.missingBytes === 0; ) {
      rest = this.#body ? this.#readBody(this.#body, rest) : this.#readHeader(rest);
    }
  }

  end(): void {
    if (this.#body || this.#header.toString().trim()) this.handlers.onUnreadable("", "the last frame is cut short");
  }

  #readHeader(chunk: Buffer): Buffer {
    const bytes = this.#header.length === 0 ? chunk : Buffer.concat([this.#header, chunk]);
    const end = bytes.indexOf(HEADER_END);
    const none = bytes.subarray(0, 0);
    this.#header = end === -1 && bytes.length <= MAX_HEADER_BYTES ? bytes : none;
    if (end === -1) {
      if (bytes.length > MAX_HEADER_BYTES) this.handlers.onUnreadable("", NO_HEADER);
      return none;
    }
    const length = /content-length: *(\d{1,15}) *$/im.exec(bytes.toString("latin1", 0, end))?.[1];
    if (length === undefined) this.handlers.onUnreadable("", NO_HEADER);
    else this.#body = { pieces: [], missingBytes: Number(length), isTooLarge: Number(length) > MAX_FRAME_BYTES };
    return bytes.subarray(end + HEADER_END.length);
  }

  #readBody(body: { pieces: Buffer[]; missingBytes: number; isTooLarge: boolean }, chunk: Buffer): Buffer {
    const piece = chunk.subarray(0, body.missingBytes);
    if (!body.isTooLarge || body.pieces.length === 0) body.pieces.push(piece);
    body.missingBytes -= piece.length;
    if (body.missingBytes === 0) {
      this.#body = undefined;
      const text = Buffer.concat(body.pieces).toString();
      if (body.isTooLarge) this.handlers.onUnreadable(text, FRAME_SIZE_LIMIT);
      else this.handlers.onFrame(text);
    }
    return chunk.subarray(piece.length);
  }
}
