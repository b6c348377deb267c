// A lock that dies with its process. LMDB knows which readers of a database live, through locks that the kernel
// releases; so the holder keeps a read open on a second, empty database, and writes its pid to a file beside it.
//
// That database's write lock is also a mutex between processes, which we need: lmdb's open() copies the number of the
// last commit from the file to shared memory, without any lock. If a commit lands in between, the number goes back,
// and the next commit overwrites that one. So no commit runs while a reader opens the journal, and nothing is ever
// committed to the second database.
import { closeSync, constants, existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Database, hasContent, openDatabase } from "./database.js";
import { JournalError } from "./errors.js";
import { checkLmdbFile } from "./file-check.js";

/** It is written over in place, which needs no room on a full disk. */
const PID_CHARACTERS = 10;

export interface WriterLock {
  /** Runs `work` while no reader opens the journal. */
  exclusively<Result>(work: () => Result): Result;
  release(): Promise<void>;
}

const pidFile = (directory: string): string => join(directory, "writer.pid");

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

function liveHolder(database: Database, directory: string): number | undefined {
  if (!existsSync(pidFile(directory))) return undefined;
  const pid = Number(readFileSync(pidFile(directory), "utf8"));
  return pid !== process.pid && readerPids(database).includes(pid) ? pid : undefined;
}

/** The pid of the process that writes to this directory, if one does. */
export function lockHolder(directory: string): number | undefined {
  if (!hasContent(lockFile(directory))) return undefined;
  const database = openLock(directory);
  try {
    return liveHolder(database, directory);
  } finally {
    void database.close();
  }
}

/** Runs a reader's opening of the journal while nothing is being committed. */
export function betweenCommits<Result>(directory: string, open: () => Result): Result {
  let database: Database;
  try {
    database = openLock(directory);
  } catch {
    // Who cannot write to the directory cannot write to LMDB's shared memory either.
    return open();
  }
  try {
    return database.transactionSync(open);
  } finally {
    void database.close();
  }
}

/** Takes the directory for this process. */
export function acquireLock(directory: string): WriterLock {
  const database = openLock(directory);
  const presence = database.useReadTransaction();
  const release = (): Promise<void> => {
    presence.done();
    return database.close();
  };
  try {
    database.transactionSync(() => {
      const holder = liveHolder(database, directory);
      if (holder !== undefined) {
        const wayOut = "Stop it, attach to it, or choose another --data directory";
        throw new JournalError("locked", `${directory} is in use by the process with pid ${holder}. ${wayOut}`);
      }
      const file = openSync(pidFile(directory), constants.O_WRONLY | constants.O_CREAT, 0o600);
      try {
        writeFileSync(file, `${String(process.pid).padEnd(PID_CHARACTERS)}\n`);
      } finally {
        closeSync(file);
      }
    });
  } catch (error) {
    void release();
    throw error;
  }
  return { exclusively: (work) => database.transactionSync(work), release };
}
