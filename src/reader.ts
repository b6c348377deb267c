// `acp-runtime/journal`: reads a data directory, beside a live runtime or without one.
import { dataDirectory } from "./cli/settings.js";
import { JournalReader } from "./journal/reader.js";
import { refusal } from "./protocol/errors.js";
import { toSessionFrame } from "./protocol/frame.js";
import type { Change, ChangeKind, SessionFrame, SessionRow, TranscriptItem } from "./protocol/generated/types.js";
import type { ChangeQuery } from "./store/changes/read.js";
import { KIND_NUMBERS } from "./store/changes/records.js";
import {
  readChangePages,
  readFrames,
  sessionViewer,
  storedRows,
  tailChanges,
  tailRuns,
  transcriptAsViewed,
} from "./store/reading.js";
import { findSession, type StoredSession } from "./store/sessions.js";

export { JournalError } from "./journal/errors.js";
export type { Change, ChangeKind, SessionFrame, SessionRow, TranscriptItem };

interface ChangeOptions<Kind extends ChangeKind> {
  after?: number | undefined;
  /** The journal that `after` came from. */
  journalId?: string | undefined;
  kinds?: readonly Kind[] | undefined;
}

export interface ReadOnlyJournal {
  /** Sequences mean the same only within one journal. */
  readonly journalId: string;
  /** All stored sessions, latest activity first. */
  sessions(): SessionRow[];
  /** The frames that a session has now, read as they are taken. */
  frames(sessionId: string, options?: { afterSequence?: number }): IterableIterator<SessionFrame>;
  /** The same, and then each new frame. It ends when `signal` aborts or the journal is closed. */
  tail(
    sessionId: string,
    options?: { afterSequence?: number; signal?: AbortSignal },
  ): AsyncIterableIterator<SessionFrame>;
  /** The last `limit` items that began before the sequence `before`. By default, all. */
  transcript(
    sessionId: string,
    options?: { before?: number; limit?: number },
  ): { items: TranscriptItem[]; lastSequence: number };
  /** The change log after the cursor `after`, by default from the oldest change that is kept, up to the newest. */
  changes<Kind extends ChangeKind = ChangeKind>(
    options?: ChangeOptions<Kind>,
  ): IterableIterator<Change & { kind: Kind }>;
  /** The same, and then each new change. It ends when `signal` aborts or the journal is closed. */
  tailChanges<Kind extends ChangeKind = ChangeKind>(
    options?: ChangeOptions<Kind> & { signal?: AbortSignal | undefined },
  ): AsyncIterableIterator<Change & { kind: Kind }>;
  close(): Promise<void>;
}

function checkIntegers(options: Record<string, number | undefined>, minimum: number): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || (Number.isSafeInteger(value) && value >= minimum)) continue;
    throw new RangeError(`${name} must be an integer of at least ${minimum}, not ${JSON.stringify(value)}`);
  }
}

function changeQuery({ after, journalId, kinds }: ChangeOptions<ChangeKind>): ChangeQuery {
  checkIntegers({ after }, 0);
  if (kinds === undefined || (Array.isArray(kinds) && kinds.every((kind) => Object.hasOwn(KIND_NUMBERS, kind)))) {
    return { after, journalId, kinds };
  }
  throw new RangeError(`kinds must be a list of ${Object.keys(KIND_NUMBERS).join(", ")}, not ${JSON.stringify(kinds)}`);
}

/** Opens the journal in `directory`; by default, the one that the command line uses. Throws a `JournalError`. */
export function openJournal(directory?: string): ReadOnlyJournal {
  const path = dataDirectory(directory);
  const journal = JournalReader.open(path);
  const closing = new AbortController();

  const untilClosed = (signal?: AbortSignal): AbortSignal =>
    AbortSignal.any(signal ? [signal, closing.signal] : [closing.signal]);

  function checkOpen(): void {
    if (closing.signal.aborted) throw new Error("the journal is closed");
  }

  /** Each call sees the latest commit, and holds on to nothing. */
  function read<Result>(work: () => Result): Result {
    checkOpen();
    journal.refresh();
    try {
      return work();
    } finally {
      journal.refresh();
    }
  }

  function session(sessionId: string): StoredSession {
    const found = findSession(journal, sessionId);
    if (!found?.state.listed) throw refusal("unknown_session", `unknown session ${sessionId} in ${path}`);
    return found;
  }

  return {
    journalId: journal.journalId,
    sessions: () => read(() => storedRows(journal, path)),
    *frames(sessionId, { afterSequence } = {}) {
      checkIntegers({ afterSequence }, -1);
      for (const frame of readFrames(
        journal,
        read(() => session(sessionId)),
        afterSequence,
      ))
        yield toSessionFrame(frame);
    },
    async *tail(sessionId, { afterSequence, signal } = {}) {
      checkIntegers({ afterSequence }, -1);
      const ended = untilClosed(signal);
      for await (const run of tailRuns(
        journal,
        read(() => session(sessionId)),
        afterSequence,
        ended,
      )) {
        for (const frame of run) if (!ended.aborted) yield toSessionFrame(frame);
      }
    },
    transcript(sessionId, { before, limit } = {}) {
      checkIntegers({ before, limit }, 0);
      return read(() => transcriptAsViewed(journal, sessionViewer(path), session(sessionId), { before, limit }));
    },
    *changes<Kind extends ChangeKind>(options: ChangeOptions<Kind> = {}) {
      checkOpen();
      for (const { changes } of readChangePages(journal, changeQuery(options))) {
        yield* changes as (Change & { kind: Kind })[];
        checkOpen();
      }
    },
    async *tailChanges<Kind extends ChangeKind>(options: ChangeOptions<Kind> & { signal?: AbortSignal } = {}) {
      checkOpen();
      const changes = tailChanges(journal, changeQuery(options), untilClosed(options.signal));
      yield* changes as AsyncGenerator<Change & { kind: Kind }>;
    },
    async close() {
      if (closing.signal.aborted) return;
      closing.abort();
      await journal.close();
    },
  };
}
