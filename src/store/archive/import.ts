// An import of any size is all or nothing: its frames go into logs that nothing lists, over many commits, and one
// last commit makes them a session.
import { isDeepStrictEqual } from "node:util";
import type { Journal } from "../../journal/journal.js";
import type { JournalReader } from "../../journal/reader.js";
import type { Frame } from "../../protocol/frame.js";
import type { ResultOf } from "../../protocol/generated/types.js";
import { MIB } from "../../protocol/limits.js";
import { appendChanges } from "../changes/write.js";
import { readFrames } from "../reading.js";
import { Facet, findSession } from "../sessions.js";
import type { AgentRecord, FrameRecord, SessionRecord } from "./format.js";
import { type Publication, publicationOf, type StagedLogs } from "./publish.js";
import { type ExportFile, readExport } from "./read.js";

const COMMIT_CHARACTERS = 2 * MIB;

export interface ImportPlan {
  record: SessionRecord;
  /** `newer`: the journal has the start of the session, and the file has more. */
  status: "absent" | "present" | "newer";
  /** How far the journal had the session, to notice a runtime that came and went since. */
  storedUpTo: number | undefined;
}

function toFrame({ sequence, recordedAt, direction, kind, line, replay, aside, actor }: FrameRecord): Frame {
  return { sequence, recordedAt, direction, kind, line, replay: replay === true, aside: aside === true, actor };
}

const conflict = (sessionId: string, problem: string): Error =>
  new Error(`the session ${sessionId} ${problem}. Nothing was imported; --data chooses another directory`);

const storedUpTo = (journal: JournalReader | undefined, { session }: SessionRecord): number | undefined =>
  journal && findSession(journal, session.sessionId)?.head.nextSequence;

function statusOf(
  journal: JournalReader | undefined,
  { session: { sessionId }, ...range }: SessionRecord,
): ImportPlan["status"] {
  const log = journal?.logNamed(sessionId);
  const head = log === undefined ? undefined : journal?.head(log);
  if (!journal || !head) return "absent";
  const stored = findSession(journal, sessionId);
  if (!stored?.state.listed) {
    if (head.firstSequence <= range.nextSequence) return "absent";
    throw conflict(sessionId, "went on after this export and was then deleted here, and sequences are never reused");
  }
  if (head.firstSequence !== range.firstSequence) throw conflict(sessionId, "is already here, with other frames");
  if (head.nextSequence >= range.nextSequence) return "present";
  if (stored.state.queue.length > 0) throw conflict(sessionId, "has deliveries queued here, which would be lost");
  return "newer";
}

/** Checks the whole file, and compares it with what the journal, if there is one, has of the session. */
export async function planImport(journal: JournalReader | undefined, file: ExportFile): Promise<ImportPlan> {
  let plan: ImportPlan | undefined;
  let stored: Iterator<Frame> | undefined;
  for await (const records of readExport(file)) {
    for (const record of records) {
      if (record.type === "session") {
        plan = { record, status: statusOf(journal, record), storedUpTo: storedUpTo(journal, record) };
        const session = journal && plan.status !== "absent" && findSession(journal, record.session.sessionId);
        if (session) stored = readFrames(journal, session);
      } else if (record.type === "agent") stored = undefined;
      else {
        const frame: Frame | undefined = stored?.next().value;
        if (!frame || (frame.line === record.line && frame.recordedAt === record.recordedAt)) continue;
        throw conflict(
          plan?.record.session.sessionId ?? "",
          `is already here, and differs from frame ${frame.sequence} on`,
        );
      }
    }
  }
  return plan as ImportPlan;
}

/** Removes what an import that failed or was killed has left. */
export function dropStagedLogs(journal: Journal): void {
  for (const { log } of [...journal.index(Facet.staged)]) journal.commit((transaction) => transaction.drop(log));
}

function commitDirectly(journal: Journal, publication: () => Publication): void {
  const { write, changes } = publication();
  journal.commit((transaction) => {
    write(transaction);
    appendChanges(transaction, changes);
  });
}

export function importReport({ record, status }: ImportPlan): ResultOf<"importSession"> {
  const outcome = ({ absent: "imported", newer: "updated", present: "unchanged" } as const)[status];
  return { sessionId: record.session.sessionId, frames: record.nextSequence - record.firstSequence, outcome };
}

/** Stores the file's session, in place of what the journal has under that id. A runtime makes the last `commit` itself. */
export async function importSession(
  journal: Journal,
  file: ExportFile,
  plan: ImportPlan,
  commit = (publication: () => Publication): void => commitDirectly(journal, publication),
): Promise<void> {
  const staged: StagedLogs = new Map();
  const checkUnchanged = (record: SessionRecord): void => {
    const isSame = storedUpTo(journal, record) === plan.storedUpTo && statusOf(journal, record) === plan.status;
    if (isSame && isDeepStrictEqual(record, plan.record)) return;
    throw new Error(`${file.name} or the journal changed during the import. Nothing was imported; try again`);
  };
  let [log, frames, characters] = [0, [] as Frame[], 0];
  const flush = (): void => {
    if (frames.length > 0) journal.commit((transaction) => transaction.append(log, frames, true));
    [frames, characters] = [[], 0];
  };
  const begin = (record: SessionRecord | AgentRecord): void => {
    if (record.type === "session") checkUnchanged(record);
    flush();
    log = journal.allocateLog();
    staged.set(log, record);
    journal.commit((transaction) => {
      const createdAt = record.type === "session" ? record.session.createdAt : record.startedAt;
      transaction.create(log, undefined, createdAt, record.firstSequence);
      transaction.index(log, [Facet.staged]);
    });
  };
  try {
    for await (const records of readExport(file)) {
      for (const record of records) {
        if (record.type !== "frame") begin(record);
        else {
          frames.push(toFrame(record));
          characters += record.line.length;
        }
      }
      if (characters >= COMMIT_CHARACTERS) flush();
    }
    flush();
    commit(() => {
      checkUnchanged(plan.record);
      return publicationOf(journal, staged);
    });
  } finally {
    dropStagedLogs(journal);
  }
}
