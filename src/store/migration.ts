// Opens a journal for writing, in today's format. A migration is one transaction, so one that is killed or meets a
// full disk has changed nothing, and the next writer begins it again.
import { FORMAT_VERSION } from "../journal/database.js";
import { JournalError, unlessDamaged } from "../journal/errors.js";
import { Journal } from "../journal/journal.js";
import type { LogKey } from "../journal/keys.js";
import type { Transaction } from "../journal/transaction.js";
import { messageOf } from "../protocol/errors.js";
import { attentionOf } from "../runstate/attention.js";
import { Entries } from "./entries.js";
import { firstPromptIn } from "./history.js";
import { Facet, facetsOf } from "./sessions.js";

/** Format 1 has no index by attention and no first prompt, and says who sent a queued delivery only in the delivery's own entry. */
function migrateSession(transaction: Transaction, log: LogKey): void {
  const { journal } = transaction;
  const state = Entries.state.get(journal, log);
  if (!state) return;
  if (attentionOf(state) !== null) transaction.index(log, facetsOf(state));
  if (state.queue.length + state.metrics.turnsStarted === 0) return;
  const queue = state.queue.map((item) => {
    return { ...item, actor: Entries.delivery.get(journal, log, item.id)?.payload?.actor ?? item.actor };
  });
  const firstPrompt = unlessDamaged(() => firstPromptIn(journal, log)) ?? null;
  Entries.state.put(transaction, log, { ...state, queue, firstPrompt });
}

function migrate(transaction: Transaction): void {
  for (const { log } of [...transaction.journal.index(Facet.listed)]) {
    // One damaged session must not lock its user out of the others. `verify` names it.
    unlessDamaged(() => migrateSession(transaction, log));
  }
  transaction.markFormat();
}

export function openForWriting(directory: string): Journal {
  const journal = Journal.openForWriting(directory);
  const { formatVersion } = journal;
  try {
    if (formatVersion < FORMAT_VERSION) journal.commit(migrate);
    return journal;
  } catch (error) {
    void journal.close();
    const what = `the journal in ${directory} from format ${formatVersion} to ${FORMAT_VERSION}`;
    const wayOut = "It was left as it is. If the disk is full, free some space and try again";
    throw new JournalError("unavailable", `cannot migrate ${what}: ${messageOf(error)}. ${wayOut}`);
  }
}
