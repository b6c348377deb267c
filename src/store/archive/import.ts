// An import of any size is all or nothing: its frames go into logs that nothing lists, over many commits, and one
// last commit makes them a session.
import { isDeepStrictEqual } from "node:util";
import type { Journal } from "../../journal/journal.js";
import type { LogKey } from "../../journal/keys.js";
import type { JournalReader } from "../../journal/reader.js";
import type { Transaction } from "../../journal/transaction.js";
import { type Frame, RUNTIME_ACTOR } from "../../protocol/frame.js";
import { MIB } from "../../protocol/limits.js";
import { changesBetween } from "../../runstate/changes.js";
import { newSession } from "../../runstate/state.js";
import { loggedLabelsOf } from "../ancestry.js";
import { appendChanges, changesOf } from "../changes/write.js";
import { removeLogs } from "../deletion.js";
import { Entries } from "../entries.js";
import { readFrames } from "../reading.js";
import { Facet, facetsOf, findSession, linkLogs, sessionAt } from "../sessions.js";
import { type AgentRecord, type FrameRecord, portableState, type SessionRecord } from "./format.js";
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

function publishSession(transaction: Transaction, log: LogKey, record: SessionRecord): void {
  const { session, offers, agent } = record;
  const { journal } = transaction;
  const { sessionId, engine, cwd } = session;
  const blank = newSession(sessionId, session.createdAt);
  const settledTotals = { cost: session.totals.cost, activeMs: session.totals.activeMs };
  const state = {
    ...blank,
    ...portableState(session),
    settledTotals,
    endedOnBudget: record.endedOnBudget === true,
    listed: true,
  };
  const formerLog = journal.logNamed(sessionId);
  const former = formerLog === undefined ? undefined : sessionAt(journal, formerLog);
  let origin = formerLog === undefined ? undefined : Entries.origin.get(journal, formerLog);
  if (formerLog !== undefined) {
    if (former) removeLogs(transaction, former);
    state.settings = former?.state.settings ?? state.settings;
    state.version = Math.max(state.version, (Entries.tombstone.get(journal, formerLog)?.version ?? -1) + 1);
    transaction.drop(formerLog);
  }
  if (agent) {
    const secrets = { hadLaunchSecrets: agent.hadLaunch, hadMcpSecrets: agent.hadMcpServers };
    const { agentId, abilities } = agent;
    origin ??= {
      agentId,
      abilities,
      launch: { engine, ...(cwd && { cwd }) },
      handshakeParams: null,
      openParams: { cwd },
      ...secrets,
    };
  }
  if (origin) Entries.origin.put(transaction, log, origin);
  Entries.catalog.put(transaction, log, { ...offers, choices: [] });
  Entries.state.put(transaction, log, state);
  transaction.name(log, sessionId);
  transaction.index(log, facetsOf(state));
  const subject = { at: Date.now(), sessionId, labels: loggedLabelsOf(journal, state) };
  appendChanges(transaction, changesOf(subject, changesBetween(former?.state ?? blank, state, RUNTIME_ACTOR)));
}

function publish(transaction: Transaction, staged: Map<LogKey, SessionRecord | AgentRecord>): void {
  const [sessionLog] = staged.keys();
  for (const [log, record] of staged) {
    if (record.type === "session") publishSession(transaction, log, record);
    else {
      const { agentId, engine, startedAt } = record;
      Entries.agent.put(transaction, log, { agentId, engine, startedAt });
      linkLogs(transaction, sessionLog as LogKey, log);
      transaction.index(log, [Facet.agentLogs]);
    }
  }
}

/** Stores the file's session, in place of what the journal has under that id. */
export async function importSession(journal: Journal, file: ExportFile, plan: ImportPlan): Promise<void> {
  const staged = new Map<LogKey, SessionRecord | AgentRecord>();
  let [log, frames, characters] = [0, [] as Frame[], 0];
  const flush = (): void => {
    if (frames.length > 0) journal.commit((transaction) => transaction.append(log, frames, true));
    [frames, characters] = [[], 0];
  };
  const begin = (record: SessionRecord | AgentRecord): void => {
    if (
      record.type === "session" &&
      !(isDeepStrictEqual(record, plan.record) && storedUpTo(journal, record) === plan.storedUpTo)
    ) {
      throw new Error(`${file.name} or the journal changed during the import. Nothing was imported; try again`);
    }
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
    journal.commit((transaction) => publish(transaction, staged));
  } finally {
    dropStagedLogs(journal);
  }
}
