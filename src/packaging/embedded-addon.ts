// Stands in for lmdb's loader in the single executable. A system loads native code only from a file.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { messageOf } from "../protocol/errors.js";
import { NAME } from "../protocol/identity.js";
import { readOwnFile } from "./embedded-files.js";

const ADDON = "lmdb.node";

/** Named by its content, so that the executables of several apps and versions can share the folder. */
function unpack(): string {
  const bytes = readOwnFile(ADDON);
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
  const path = join(envPaths(NAME, { suffix: "" }).cache, `lmdb-${digest}.node`);
  if (existsSync(path) && readFileSync(path).equals(bytes)) return path;
  const temporary = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(temporary, bytes);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
  return path;
}

export default function loadAddon(): unknown {
  const addon = { exports: {} };
  try {
    // An app that must sign all its native code ships the file, and names it.
    process.dlopen(addon, process.env.ACP_RUNTIME_LMDB_ADDON || unpack());
  } catch (error) {
    const wayOut = `ship ${ADDON} with the executable, and set ACP_RUNTIME_LMDB_ADDON to its path`;
    process.stderr.write(`${NAME}: cannot load LMDB (${messageOf(error)}); ${wayOut}\n`);
    process.exit(1);
  }
  return addon.exports;
}
