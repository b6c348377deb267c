// How frames are cut from bytes and written back: one a line, or as strict JSON-RPC with LSP's headers.
import type { RuntimeError } from "../protocol/errors.js";
import type { RequestId } from "../protocol/generated/types.js";
import { type HostRequest, readHostRequest } from "../protocol/host-frames.js";
import { asObject, tryParse } from "../protocol/json.js";
import { FRAME_SIZE_LIMIT, MAX_FRAME_BYTES } from "../protocol/limits.js";
import { escapeLineSeparators, LineSplitter } from "../protocol/lines.js";
import { ContentLengthSplitter } from "./content-length.js";
import type { InputHandlers } from "./input.js";

export type Outcome = { result: unknown } | { error: RuntimeError };

export interface Framing {
  splitter(handlers: InputHandlers): { push(chunk: Buffer): void; end(): void };
  /** `undefined` for a frame that gets no response. */
  request(text: string): HostRequest | undefined;
  response(id: RequestId | undefined, outcome: Outcome): string;
  event(text: string): string;
  join(frames: string[]): string;
}

export const LINES: Framing = {
  splitter: ({ onFrame, onUnreadable }) =>
    new LineSplitter({ onLine: onFrame, onOverflow: (head) => onUnreadable(head, FRAME_SIZE_LIMIT) }, MAX_FRAME_BYTES),
  request: readHostRequest,
  // Escaped here already, so that its length is final and `join` cannot fail on it.
  response: (id = 0, outcome) => escapeLineSeparators(JSON.stringify({ id, result: null, error: null, ...outcome })),
  event: (text) => text,
  join: (frames) => escapeLineSeparators(`${frames.join("\n")}\n`),
};

export const JSON_RPC: Framing = {
  splitter: (handlers) => new ContentLengthSplitter(handlers),
  request(text) {
    const request = readHostRequest(text);
    // LSP libraries send notifications of their own, such as `$/cancelRequest`.
    return request.id === undefined && typeof asObject(tryParse(text)).method === "string" ? undefined : request;
  },
  response: (id, outcome) => JSON.stringify({ jsonrpc: "2.0", id: id ?? null, ...outcome }),
  event: (text) => `{"jsonrpc":"2.0","method":"event","params":${text}}`,
  join: (frames) => frames.map((text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`).join(""),
};
