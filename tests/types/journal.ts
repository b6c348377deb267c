import type * as library from "acp-runtime/journal";
import {
  JournalError,
  openJournal,
  type ReadOnlyJournal,
  type SessionFrame,
  type SessionRow,
  type TranscriptItem,
} from "acp-runtime/journal";
import { expectTypeOf } from "vitest";

expectTypeOf<keyof typeof library>().toEqualTypeOf<"openJournal" | "JournalError">();
expectTypeOf<keyof ReadOnlyJournal>().toEqualTypeOf<
  "journalId" | "sessions" | "frames" | "tail" | "transcript" | "changes" | "tailChanges" | "close"
>();

const journal = openJournal("data");
expectTypeOf(journal.journalId).toBeString();
expectTypeOf(journal.sessions()).toEqualTypeOf<SessionRow[]>();
expectTypeOf([...journal.frames("s", { afterSequence: 1 })]).toEqualTypeOf<SessionFrame[]>();
for await (const frame of journal.tail("s", { signal: AbortSignal.abort() })) expectTypeOf(frame.line).toBeString();
expectTypeOf(journal.transcript("s", { before: 9, limit: 1 }).items).toEqualTypeOf<TranscriptItem[]>();
for (const change of journal.changes({ kinds: ["turnStarted"] })) expectTypeOf(change.turn).toBeNumber();
for await (const change of journal.tailChanges({ after: 1 })) expectTypeOf(change.cursor).toBeNumber();
expectTypeOf(journal.close()).toEqualTypeOf<Promise<void>>();
expectTypeOf(JournalError).instance.toExtend<Error>();
