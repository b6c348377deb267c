// A lock that dies with its process. LMDB knows which readers of a database live, through locks that the kernel
// releases; so the holder keeps a read open on a second, tiny database and writes its pid there.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Database, hasContent, openDatabase } from "./database.js";
import { JournalError } from "./errors.js";
import { checkLmdbFile } from "./file-check.js";

const HOLDER_KEY = Buffer.from("holder");

export const lockFile = (directory: string): string => join(directory, "writer.lock");

function openLock(directory: string): Database {
  const path = lockFile(directory);
  try {
    if (hasContent(path)) checkLmdbFile(path);
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
    // It holds nothing worth keeping.
    rmSync(path);
  }
  return openDatabase(path, { noSubdir: true });
}

/** The live processes that read a database. */
export function readerPids(database: Database): number[] {
  database.readerCheck();
  return database
    .readerList()
    .split("\n")
    .map((reader) => Number.parseInt(reader, 10))
    .filter(Number.isInteger);
}

function liveHolder(database: Database): number | undefined {
  const pid = Number(database.getBinary(HOLDER_KEY)?.toString());
  return pid !== process.pid && readerPids(database).includes(pid) ? pid : undefined;
}

/** The pid of the process that writes to this directory, if one does. */
export function lockHolder(directory: string): number | undefined {
  if (!hasContent(lockFile(directory))) return undefined;
  const database = openLock(directory);
  try {
    return liveHolder(database);
  } finally {
    void database.close();
  }
}

/** Takes the directory for this process, and returns the way to give it back. */
export function acquireLock(directory: string): () => Promise<void> {
  const database = openLock(directory);
  const presence = database.useReadTransaction();
  const release = (): Promise<void> => {
    presence.done();
    return database.close();
  };
  try {
    database.transactionSync(() => {
      const holder = liveHolder(database);
      if (holder !== undefined) {
        const wayOut = "Stop it, attach to it, or choose another --data directory";
        throw new JournalError("locked", `${directory} is in use by the process with pid ${holder}. ${wayOut}`);
      }
      database.putSync(HOLDER_KEY, Buffer.from(String(process.pid)));
    });
  } catch (error) {
    void release();
    throw error;
  }
  return release;
}
