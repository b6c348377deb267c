// The ACP client at the other end of stdio.
import type { Writable } from "node:stream";
import { Acp, acpFailure, acpNotification } from "../protocol/acp.js";
import { isAuthRequired } from "../protocol/agent-failures.js";
import { ErrorCode, messageOf, RuntimeError } from "../protocol/errors.js";
import type { AcpError, JsonObject } from "../protocol/generated/types.js";
import { MIB } from "../protocol/limits.js";
import { escapeLineSeparators } from "../protocol/lines.js";

/** While the editor has more than this unread, feeds pause, and their frames wait in the journal. */
const MAX_UNREAD_BYTES = 4 * MIB;
/**
 * Frames of no session have no feed to pause, so they pile up in memory. With this much unread, the editor counts as
 * gone.
 */
const MAX_HELD_BYTES = 512 * MIB;

export const failure = (code: number, message: string): RuntimeError =>
  new RuntimeError({ code, message, data: null, source: "runtime" });

/** The runtime's -32000 and -32001 are not ACP's, where -32000 makes an editor ask its user to sign in. */
export function acpErrorOf(error: unknown): AcpError {
  if (!(error instanceof RuntimeError)) return { code: ErrorCode.internal, message: messageOf(error) };
  const { code, message, data, source } = error;
  const isForeign = source === "runtime" && (code === ErrorCode.refused || code === ErrorCode.connectionLost);
  return { code: isForeign ? ErrorCode.internal : code, message, ...(data !== null && { data }) };
}

export const isSignInRequired = (error: unknown): boolean => isAuthRequired(acpErrorOf(error));

export class Editor {
  #drained: Promise<void> | undefined;

  constructor(private readonly output: Writable) {}

  get isBehind(): boolean {
    return this.output.writableLength > MAX_UNREAD_BYTES;
  }

  send(message: JsonObject): void {
    const { output } = this;
    if (output.writableLength > MAX_HELD_BYTES) {
      output.emit("error", new Error("the editor has stopped reading"));
      return;
    }
    if (output.writableCorked === 0) {
      output.cork();
      process.nextTick(() => output.uncork());
    }
    output.write(`${escapeLineSeparators(JSON.stringify(message))}\n`);
  }

  update(sessionId: string, update: JsonObject): void {
    this.send(acpNotification(Acp.update, { sessionId, update }));
  }

  fail(id: unknown, error: unknown): void {
    this.send(acpFailure(id, acpErrorOf(error)));
  }

  /** Resolves once all that was sent so far has been taken, or can no longer be. */
  drained(): Promise<void> {
    this.#drained ??= new Promise<void>((resolve) => this.output.write("", () => resolve())).then(() => {
      this.#drained = undefined;
    });
    return this.#drained;
  }
}
