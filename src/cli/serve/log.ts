import { appendFileSync, renameSync, statSync } from "node:fs";
import type { Logger } from "pino";
import { messageOf } from "../../protocol/errors.js";
import { MIB } from "../../protocol/limits.js";
import type { Log } from "../../protocol/log.js";

const MAX_UNREAD_BYTES = MIB;
const MAX_FILE_BYTES = 5 * MIB;

export interface Destination {
  write(line: string): void;
}

/** Both of pino's own destinations hang on a pipe that nobody reads. This one drops instead. */
export function stderrDestination(): Destination {
  process.stderr.on("error", () => {});
  return {
    write(line) {
      if (process.stderr.writableLength < MAX_UNREAD_BYTES) process.stderr.write(line);
    },
  };
}

/** A full file becomes `path.1`. Lines are few, so it is opened for each: it may be deleted at any time. */
export function fileDestination(path: string): () => Destination {
  const append = (text: string): void => appendFileSync(path, text, { mode: 0o600 });
  try {
    append("");
  } catch (error) {
    throw new Error(`cannot write the --log-file ${path}: ${messageOf(error)}`);
  }
  function write(line: string): void {
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size + Buffer.byteLength(line) > MAX_FILE_BYTES) renameSync(path, `${path}.1`);
      append(line);
    } catch {
      // A full disk must not take the runtime down by way of its log.
    }
  }
  // Nobody reads a daemon's stderr, where Node reports a crash.
  process.on("uncaughtExceptionMonitor", (error) =>
    write(`${JSON.stringify({ level: 60, time: Date.now(), pid: process.pid, msg: error.stack ?? String(error) })}\n`),
  );
  return () => ({ write });
}

/** pino is loaded by the first line, so that `ready` does not wait for it. */
export function createLog(level: string, destination: () => Destination): Log & { settled(): Promise<unknown> } {
  let logger: Promise<Logger> | undefined;
  const at =
    (name: keyof Log): Log[keyof Log] =>
    (fields, message) => {
      if (level === "silent") return;
      logger ??= import("pino").then(({ default: pino }) => pino({ level, base: { pid: process.pid } }, destination()));
      // Without a free descriptor pino cannot be loaded. That costs the log, and must not cost more.
      logger.then((loaded) => loaded[name](fields, message)).catch(() => {});
    };
  return {
    debug: at("debug"),
    info: at("info"),
    warn: at("warn"),
    error: at("error"),
    settled: async () => logger?.catch(() => {}),
  };
}
