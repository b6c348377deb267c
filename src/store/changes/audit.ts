// Checks the change log: every record against its checksum, the cursors for holes, and the index by kind.
import { MAX_NUMBER } from "../../journal/keys.js";
import type { JournalReader } from "../../journal/reader.js";
import { readChange } from "./read.js";
import { KIND_NUMBERS } from "./records.js";

const CHECKED_AT_ONCE = 1000;

function isSound(journal: JournalReader, cursor: number): boolean {
  const kind = readChange(journal, cursor)?.kind;
  return kind !== undefined && journal.changes.cursorsOf(KIND_NUMBERS[kind], cursor - 1, 1)[0] === cursor;
}

/** Throws at the end, naming the first damaged change and counting the rest. */
export function auditChanges(journal: JournalReader, onProgress: () => void): void {
  const { first, last } = journal.changes.bounds();
  let [firstDamaged, damagedCount] = [0, 0];
  for (let cursor = first; cursor <= last; cursor++) {
    // A live runtime may have let it expire meanwhile.
    if (!isSound(journal, cursor) && cursor >= journal.changes.bounds().first) {
      firstDamaged ||= cursor;
      damagedCount++;
    }
    if (cursor % CHECKED_AT_ONCE !== 0) continue;
    journal.refresh();
    onProgress();
  }
  if (damagedCount === 0) return;
  throw new Error(
    `change ${firstDamaged} is damaged${damagedCount > 1 ? `, as are ${damagedCount - 1} later ones` : ""}`,
  );
}

export function auditUsage(journal: JournalReader, onProgress: () => void): void {
  const { changes } = journal;
  for (const pages of [
    changes.turnUsage(0, MAX_NUMBER, CHECKED_AT_ONCE),
    changes.dayUsage(0, MAX_NUMBER, CHECKED_AT_ONCE),
  ]) {
    for (const _page of pages) {
      journal.refresh();
      onProgress();
    }
  }
}
