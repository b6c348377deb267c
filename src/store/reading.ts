// Reading from outside the runtime, beside it or without it. A snapshot that is held makes the file grow, so whatever
// hands frames to a caller lets go of it first.
import { setTimeout as delay } from "node:timers/promises";
import type { LogKey } from "../journal/keys.js";
import { lockHolder } from "../journal/lock.js";
import type { JournalReader } from "../journal/reader.js";
import { acpNotification } from "../protocol/acp.js";
import { type Frame, NOTE_PREFIX } from "../protocol/frame.js";
import type { Change, JsonObject, ResultOf, SessionRow } from "../protocol/generated/types.js";
import { TranscriptFold } from "../transcript/index.js";
import { type ChangeQuery, changePage } from "./changes/read.js";
import { sessionRow } from "./rows.js";
import { Facet, type SessionView, type StoredSession, sessionsWith, viewAfterRestart } from "./sessions.js";
import { readTranscript, type TranscriptOptions, type TranscriptPage } from "./transcript.js";

const TAIL_POLL_MS = 50;

const deletedMeanwhile = (): Error => new Error("the session was deleted while it was being read");

const pause = (signal?: AbortSignal): Promise<void> => delay(TAIL_POLL_MS, undefined, { signal }).catch(() => {});

export function checkNotReplaced(journal: JournalReader): void {
  if (journal.isReplaced()) throw new Error("the journal's file was replaced or removed; open it again to go on");
}

/** The pid of the runtime that has the directory open. One that we may not write to has none that we can see. */
export function runtimePid(directory: string): number | undefined {
  try {
    return lockHolder(directory);
  } catch {
    return undefined;
  }
}

/** With no runtime, sessions are shown as the next one will find them: none is still running. */
export function sessionViewer(directory: string): SessionView {
  return runtimePid(directory) === undefined ? viewAfterRestart : (session) => session;
}

/** Latest activity first. */
export function storedRows(journal: JournalReader, directory: string): SessionRow[] {
  const view = sessionViewer(directory);
  const rows = Array.from(sessionsWith(journal, Facet.listed), (session) => sessionRow(journal, view(session)));
  journal.refresh();
  return rows;
}

/** As `readTranscript`, but a turn that a crash left open has its calls interrupted before any runtime has noted that. */
export function transcriptAsViewed(
  journal: JournalReader,
  view: SessionView,
  session: StoredSession,
  range: TranscriptOptions = {},
): TranscriptPage {
  const page = readTranscript(journal, session.log, range);
  journal.refresh();
  if (range.before !== undefined || view(session).state.interruption === null) return page;
  const fold = new TranscriptFold(page.items);
  const note = (name: string, params: JsonObject): void => {
    const message = acpNotification(NOTE_PREFIX + name, params);
    fold.push({ sequence: page.lastSequence + 1, recordedAt: 0, direction: "in", message });
  };
  for (const { sequence } of session.state.requests) note("requestClosed", { sequence, cause: "abandoned" });
  note("turnEnded", { stopReason: "interrupted" });
  return { ...page, items: fold.items.slice(0, -1) };
}

/** Every frame from `from` up to, not including, `to`, a run at a time. */
export function* readRuns(journal: JournalReader, log: LogKey, from: number, to: number): Generator<Frame[]> {
  for (let next = from; next < to; ) {
    if ((journal.head(log)?.firstSequence ?? Infinity) > next) throw deletedMeanwhile();
    const [run] = journal.runs(log, next, to);
    journal.refresh();
    if (!run) throw deletedMeanwhile();
    next += run.length;
    yield run;
  }
}

/** The frames after a sequence that the log had when `head` was read. */
export function* readFrames(
  journal: JournalReader,
  { log, head }: Pick<StoredSession, "log" | "head">,
  after = -1,
): Generator<Frame> {
  for (const run of readRuns(journal, log, Math.max(after + 1, head.firstSequence), head.nextSequence)) yield* run;
}

/** The pages of changes after a cursor, up to the newest. */
export function* readChangePages(journal: JournalReader, query: ChangeQuery): Generator<ResultOf<"changes">> {
  for (let { after } = query; ; ) {
    journal.refresh();
    const page = changePage(journal, { ...query, after });
    journal.refresh();
    yield page;
    if (page.changes.length === 0) return;
    after = page.cursor;
  }
}

/** The changes after a cursor, and then each new one, until `signal` aborts. */
export async function* tailChanges(
  journal: JournalReader,
  query: ChangeQuery,
  signal: AbortSignal,
): AsyncGenerator<Change> {
  for (let { after } = query; !signal.aborted; await pause(signal)) {
    checkNotReplaced(journal);
    for (const { changes, cursor } of readChangePages(journal, { ...query, after })) {
      for (const change of changes) {
        yield change;
        if (signal.aborted) return;
      }
      after = cursor;
    }
  }
}

/** The frames after a sequence, and then each new one, until `signal` aborts. */
export async function* tailRuns(
  journal: JournalReader,
  { log, head: { firstSequence } }: StoredSession,
  after = -1,
  signal?: AbortSignal,
): AsyncGenerator<Frame[]> {
  for (let next = Math.max(after + 1, firstSequence); !signal?.aborted; ) {
    checkNotReplaced(journal);
    journal.refresh();
    const head = journal.head(log);
    journal.refresh();
    if (head?.firstSequence !== firstSequence) throw deletedMeanwhile();
    for (const run of readRuns(journal, log, next, head.nextSequence)) {
      yield run;
      if (signal?.aborted) return;
    }
    next = Math.max(next, head.nextSequence);
    await pause(signal);
  }
}
