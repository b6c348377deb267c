import { messageOf } from "../protocol/errors.js";
import type { Database } from "./database.js";
import { JournalError } from "./errors.js";
import { encodeJson } from "./records.js";

/** LMDB spills a large transaction to disk before its end, so any write may meet a full disk. */
function writing(write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new JournalError("unavailable", messageOf(error));
  }
}

/** Writes to the open transaction. A failure is of the kind `unavailable`, which tells it from a bug in the caller. */
export class Writes {
  constructor(private readonly database: Database) {}

  putBytes(key: Buffer, value: Buffer): void {
    writing(() => this.database.putSync(key, value));
  }

  putJson(key: Buffer, value: unknown): void {
    this.putBytes(key, encodeJson(key, value));
  }

  /** For an index, whose keys say it all. */
  putKey(key: Buffer): void {
    this.putBytes(key, Buffer.alloc(0));
  }

  remove(key: Buffer): void {
    writing(() => this.database.removeSync(key));
  }

  removeRange(start: Buffer, end: Buffer): void {
    for (const key of Array.from(this.database.getKeys({ start, end }))) this.remove(key);
  }
}
