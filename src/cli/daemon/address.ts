// Where a data directory's daemon listens and logs. Every process works it out from the directory alone.
import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { NAME } from "../../protocol/identity.js";
import { MAX_SOCKET_PATH_BYTES } from "../serve/plan.js";

export const daemonLogFile = (directory: string): string => join(directory, "daemon.log");

/** Tells a daemon that cannot be reached from a runtime that is no daemon. */
export const daemonPidFile = (directory: string): string => join(directory, "daemon.pid");

/** Under /tmp and not TMPDIR, which may differ between an editor and a terminal, and may be long too. */
function shortPrivateDirectory(): string {
  const userId = process.getuid?.();
  const path = `/tmp/${NAME}-${userId}`;
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const found = lstatSync(path);
  if (found.isDirectory() && found.uid === userId && (found.mode & 0o077) === 0) return path;
  throw new Error(`${path} is not this user's private directory. Remove it, or choose a shorter --data directory`);
}

export function daemonSocket(directory: string): string {
  const real = existsSync(directory) ? realpathSync.native(directory) : directory;
  const digest = createHash("sha256").update(real).digest("hex").slice(0, 24);
  if (process.platform === "win32") return `\\\\.\\pipe\\${NAME}-${digest}`;
  const beside = join(real, "daemon.sock");
  return Buffer.byteLength(beside) <= MAX_SOCKET_PATH_BYTES ? beside : join(shortPrivateDirectory(), `${digest}.sock`);
}
