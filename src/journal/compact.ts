// Writes the live records to a new file and renames it over the old one. Up to the rename nothing has changed, and
// after it nothing is left to do, so a crash at any point leaves a whole journal.
import { chmodSync, closeSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../protocol/errors.js";
import { type Database, journalFile, openDatabase, recordCount } from "./database.js";
import { damaged, JournalError } from "./errors.js";
import { Journal } from "./journal.js";
import { acquireLock, readerPids } from "./lock.js";

/** Where the new file is written. */
export const workshopOf = (directory: string): string => join(directory, "compacting");

/** A reader would stay on the old file, and keep its space and its deleted text alive. */
function refuseReaders(database: Database, directory: string): void {
  const pids = [...new Set(readerPids(database))].filter((pid) => pid !== process.pid);
  if (pids.length === 0) return;
  throw new JournalError(
    "locked",
    `${directory} is being read by pid ${pids.join(", ")}. Close that reader and try again`,
  );
}

function flush(path: string, flags: string): void {
  const file = openSync(path, flags);
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

async function reading<Result>(
  directory: string,
  work: (database: Database) => Promise<Result> | Result,
): Promise<Result> {
  const database = openDatabase(directory, { noSubdir: false, readOnly: true });
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}

async function writeCopy(directory: string, workshop: string): Promise<void> {
  await reading(directory, async (database) => {
    refuseReaders(database, directory);
    await database.backup(workshop, true).catch((error: unknown) => {
      throw new JournalError(
        "unavailable",
        `cannot write a compact copy to ${workshop}, so nothing was changed: ${messageOf(error)}`,
      );
    });
    chmodSync(journalFile(workshop), 0o600);
    flush(journalFile(workshop), "r+");
    const copied = await reading(workshop, (copy) => copy.getKeysCount());
    if (copied !== recordCount(database)) throw damaged("some records could not be copied, so nothing was changed");
    refuseReaders(database, directory);
  });
}

/** The directory must hold a journal. Returns the file's size before and after. */
export async function compactJournal(directory: string): Promise<{ bytesBefore: number; bytesAfter: number }> {
  const journal = Journal.openForWriting(directory);
  try {
    journal.pack();
  } finally {
    await journal.close();
  }
  const lock = acquireLock(directory);
  const [file, workshop] = [journalFile(directory), workshopOf(directory)];
  const tidy = (): void => rmSync(workshop, { recursive: true, force: true });
  try {
    const bytesBefore = statSync(file).size;
    tidy();
    mkdirSync(workshop, { mode: 0o700 });
    await writeCopy(directory, workshop);
    lock.exclusively(() => renameSync(journalFile(workshop), file));
    // Windows cannot open a directory.
    if (process.platform !== "win32") flush(directory, "r");
    return { bytesBefore, bytesAfter: statSync(file).size };
  } finally {
    tidy();
    await lock.release();
  }
}
