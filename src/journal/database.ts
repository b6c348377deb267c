import { existsSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { open, type RootDatabase, type RootDatabaseOptionsWithPath } from "lmdb";
import { messageOf } from "../protocol/errors.js";
import { JournalError } from "./errors.js";
import { checkLmdbFile, notOurs } from "./file-check.js";
import { META_KEY } from "./keys.js";
import { decodeJson } from "./records.js";

export const FORMAT_VERSION = 2;
export const FORMAT_NAME = "acp-runtime journal";
/** Enough for an empty database and its table of readers. */
const MIN_FREE_BYTES = 64 * 1024;

export type Database = RootDatabase<Buffer, Buffer>;

/** The one record whose key and encoding every format version keeps. */
export interface JournalMeta {
  format: string;
  version: number;
  journalId: string;
}

export const currentMeta = (journalId: string): JournalMeta => ({
  format: FORMAT_NAME,
  version: FORMAT_VERSION,
  journalId,
});

export const journalFile = (directory: string): string => join(directory, "data.mdb");

export const hasContent = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > 0;

/** LMDB writes its table of readers through a mapping, where a page that the disk cannot give is SIGBUS, not an error. */
function checkRoomForReaderTable(table: string): void {
  if (statSync(table, { throwIfNoEntry: false })?.blocks || !existsSync(dirname(table))) return;
  const { blocks, bavail, bfree, bsize } = statfsSync(dirname(table));
  const freeBytes = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
  // Some network and virtual file systems report no sizes at all.
  if (blocks > 0 && freeBytes < MIN_FREE_BYTES) throw new Error("the disk is full; free some space");
}

export function openDatabase(
  path: string,
  options: { noSubdir: boolean; readOnly?: boolean; noSync?: boolean },
): Database {
  const settings: RootDatabaseOptionsWithPath & { permissionsMode: number } = {
    path,
    encoding: "binary",
    keyEncoding: "binary",
    permissionsMode: 0o600,
    // With either of these on, a full disk kills or hangs the process instead of failing the commit.
    overlappingSync: false,
    eventTurnBatching: false,
    ...options,
  };
  try {
    checkRoomForReaderTable(options.noSubdir ? `${path}-lock` : join(path, "lock.mdb"));
    return open<Buffer, Buffer>(settings);
  } catch (error) {
    throw new JournalError("unavailable", `cannot open ${path}: ${messageOf(error)}`);
  }
}

export const recordCount = (database: Database): number => (database.getStats() as { entryCount: number }).entryCount;

export function checkJournalFile(directory: string): void {
  if (hasContent(journalFile(directory))) checkLmdbFile(journalFile(directory));
}

/** `undefined` for a database that is still empty. */
export function readMeta(database: Database, directory: string): JournalMeta | undefined {
  const path = journalFile(directory);
  let stored: Buffer | undefined;
  try {
    stored = database.getBinary(META_KEY);
  } catch (error) {
    const wayOut = "it was left as it is. Restore it from a backup, or move it away to start an empty journal";
    throw new JournalError("damaged", `${path} is damaged (${messageOf(error)}); ${wayOut}`);
  }
  if (stored === undefined) {
    if (recordCount(database) === 0) return undefined;
    throw notOurs(path);
  }
  let meta: JournalMeta;
  try {
    meta = decodeJson<JournalMeta>(META_KEY, stored);
  } catch {
    throw notOurs(path);
  }
  if (meta.format !== FORMAT_NAME) throw notOurs(path);
  if (meta.version > FORMAT_VERSION) {
    const versions = `format version ${meta.version}, and this acp-runtime reads up to ${FORMAT_VERSION}`;
    throw new JournalError("newer", `${path} has the newer ${versions}; it was left as it is. Upgrade acp-runtime`);
  }
  return meta;
}
