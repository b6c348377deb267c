// Runs the checking process, and when a log crashes it, runs it again from the next log.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { journalFile } from "../../journal/database.js";
import { commandLineOf } from "../../packaging/own-files.js";
import { MAX_FRAME_BYTES } from "../../protocol/limits.js";
import { LineSplitter } from "../../protocol/lines.js";
import type { LogSource, Report } from "./report.js";

/** It reports after each run of frames, so this much silence is a loop in damaged pages. */
const MAX_SILENCE_MS = 60_000;

/** Has neither `sessionId` nor `log` when it is the file's as a whole. */
export interface Damage {
  sessionId?: string;
  log?: number;
  problem: string;
}

export interface Findings {
  sessions: number;
  frames: number;
  damage: Damage[];
}

/** Returns how the process died, if it did. Throws if the journal was refused unread. */
async function runWorker(args: string[], onReport: (report: Report) => void): Promise<string | undefined> {
  const [command, ...leading] = commandLineOf("verify-worker");
  const child = spawn(command, [...leading, ...args], { stdio: ["ignore", "pipe", "ignore"] });
  const silence = setTimeout(() => child.kill("SIGKILL"), MAX_SILENCE_MS);
  const seen: { last?: Report } = {};
  const onLine = (line: string): void => {
    silence.refresh();
    seen.last = JSON.parse(line) as Report;
    onReport(seen.last);
  };
  const splitter = new LineSplitter({ onLine, onOverflow() {} }, MAX_FRAME_BYTES);
  child.stdout.on("data", (chunk: Buffer) => splitter.push(chunk));
  const [code, signal] = await once(child, "close").finally(() => clearTimeout(silence));
  if (seen.last?.type === "refused") throw new Error(seen.last.message);
  if (seen.last?.type === "done") return undefined;
  return child.killed ? "hangs LMDB" : `crashes LMDB (${signal ?? `exit code ${code}`})`;
}

export async function examineJournal(
  directory: string,
  onProgress: (done: number, total: number) => void,
): Promise<Findings> {
  const findings: Findings = { sessions: 0, frames: 0, damage: [] };
  const fileProblems = new Set<string>();
  let subject: Omit<Damage, "problem"> = {};
  let isPastLogs = false;
  const note = (problem: string): void => {
    if (subject.log === undefined) fileProblems.add(problem);
    else findings.damage.push({ ...subject, problem });
  };
  const onReport = (report: Report): void => {
    if (report.type === "log") {
      subject = { log: report.log };
      onProgress(report.index, report.total);
    } else if (report.type === "session") {
      subject.sessionId = report.sessionId;
      findings.sessions++;
    } else if (report.type === "frames") findings.frames += report.count;
    else if (report.type === "problem") note(report.problem);
    else if (report.type === "file") [subject, isPastLogs] = [{}, true];
  };
  const choices: LogSource[][] = [["heads", "index"], ["heads"], ["index"]];
  for (let firstLog = 0; choices[0]; subject = {}) {
    const death = await runWorker([directory, String(firstLog), ...choices[0]], onReport);
    if (death !== undefined) note(`reading ${subject.log === undefined ? journalFile(directory) : "it"} ${death}`);
    if (death === undefined || isPastLogs) break;
    if (subject.log === undefined) choices.shift();
    else firstLog = subject.log + 1;
  }
  findings.damage.push(...Array.from(fileProblems, (problem) => ({ problem })));
  return findings;
}

/** Why the journal cannot be opened, if it cannot. */
export async function probeJournal(directory: string): Promise<string | undefined> {
  try {
    const death = await runWorker([directory], () => {});
    return death && `opening ${journalFile(directory)} ${death}. Restore it from a backup, or move it away`;
  } catch (error) {
    return (error as Error).message;
  }
}
