// Native code in the single executable. A system loads it only from a file.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { messageOf } from "../protocol/errors.js";
import { NAME } from "../protocol/identity.js";
import { readOwnFile } from "./embedded-files.js";

/** Named by its content, so that the executables of several apps and versions can share the folder. */
function unpack(name: string): string {
  const bytes = readOwnFile(`${name}.node`);
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
  const path = join(envPaths(NAME, { suffix: "" }).cache, `${name}-${digest}.node`);
  const isInPlace = (): boolean => existsSync(path) && readFileSync(path).equals(bytes);
  if (isInPlace()) return path;
  const temporary = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(temporary, bytes);
    renameSync(temporary, path);
  } catch (error) {
    // Windows refuses to replace the copy that a faster process has loaded.
    if (!isInPlace()) throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
  return path;
}

/** An app that must sign all its native code ships the file, and names it in `variable`. */
export function loadEmbeddedAddon(name: string, variable: string): unknown {
  const addon = { exports: {} };
  try {
    process.dlopen(addon, process.env[variable] || unpack(name));
  } catch (error) {
    const cause = messageOf(error).replace(/\s+/g, " ");
    throw new Error(`${cause}; ship ${name}.node with the executable, and set ${variable} to its path`);
  }
  return addon.exports;
}
