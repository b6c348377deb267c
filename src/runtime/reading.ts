// Reads see only what is committed, and commit first so that they see all that came before them.
import type { JournalReader } from "../journal/reader.js";
import { refusal, unknownSession } from "../protocol/errors.js";
import type { ParamsOf } from "../protocol/generated/types.js";
import type { Span } from "../protocol/span.js";
import { findSession, type StoredSession } from "../store/sessions.js";

/** The core, or a reader beside it, which has nothing to commit. */
export interface Reading {
  journal: JournalReader;
  committer: { flush(): void };
}

export function storedSession(core: Reading, sessionId: string): StoredSession | undefined {
  core.committer.flush();
  return findSession(core.journal, sessionId);
}

export function listedSession(core: Reading, sessionId: string): StoredSession {
  const session = storedSession(core, sessionId);
  if (!session?.state.listed) throw unknownSession(sessionId);
  return session;
}

/** A session's committed frames, for a reader that goes at its own pace. */
export interface FrameCursor {
  lastSequence: number;
  /** The next stored frames from `from` on; none at the end. `gapUntil` is set when frames before it were removed. */
  read(from: number): { spans: Span[]; gapUntil?: number };
}

export function openCursor(
  core: Reading,
  { sessionId, afterSequence = -1, journalId }: ParamsOf<"follow">,
): FrameCursor {
  const { journal } = core;
  if (journalId !== undefined && journalId !== journal.journalId) {
    throw refusal(
      "journal_mismatch",
      `this is journal ${journal.journalId}, not ${journalId}; start from the beginning`,
    );
  }
  const { log, head } = listedSession(core, sessionId);
  const lastSequence = head.nextSequence - 1;
  if (afterSequence > lastSequence) {
    const message = `afterSequence ${afterSequence} is ahead of the journal, which ends at ${lastSequence}`;
    throw refusal("cursor_ahead", message, { lastSequence });
  }
  return {
    lastSequence,
    read(from) {
      const { firstSequence = 0, nextSequence = 0 } = journal.head(log) ?? {};
      if (from < firstSequence) return { spans: [], gapUntil: firstSequence };
      return { spans: from < nextSequence ? journal.spansFrom(log, from) : [] };
    },
  };
}
