import type { Logger } from "pino";
import { MIB } from "../../protocol/limits.js";
import type { Log } from "../../protocol/log.js";

const MAX_UNREAD_BYTES = MIB;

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

/** pino is loaded by the first line, so that `ready` does not wait for it. */
export function createLog(level: string, destination: () => Destination): Log & { settled(): Promise<unknown> } {
  let logger: Promise<Logger> | undefined;
  const at =
    (name: keyof Log): Log[keyof Log] =>
    (fields, message) => {
      if (level === "silent") return;
      logger ??= import("pino").then(({ default: pino }) => pino({ level, base: { pid: process.pid } }, destination()));
      void logger.then((loaded) => loaded[name](fields, message));
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error"), settled: async () => logger };
}
