import type { Readable, Writable } from "node:stream";
import { LineSplitter } from "../../protocol/lines.js";
import { connectionLost, MAX_MESSAGE_BYTES, type Transport, type TransportHandlers } from "../link/transport.js";

/** One message a line. A last line without its ending was cut short, and is never handed over. */
export function lineTransport(
  input: Readable,
  output: Writable,
  handlers: TransportHandlers,
  close: () => Promise<void>,
): Transport {
  const onOverflow = (): void => handlers.onClose(connectionLost("a message was larger than the limit of 500 MiB"));
  const lines = new LineSplitter({ onLine: handlers.onMessage, onOverflow }, MAX_MESSAGE_BYTES);
  input.on("data", (chunk: Buffer) => lines.push(chunk));
  return {
    canVanish: false,
    get unsentBytes() {
      return output.writableLength;
    },
    send: (text) => output.write(`${text}\n`),
    close,
  };
}
