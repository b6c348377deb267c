// The process that reads the journal for `verify`. LMDB trusts its file, so a damaged page can crash or hang it.
// Arguments: the data directory, the first log to check, and the lists to find logs in. With only the first it just opens it.
import { writeSync } from "node:fs";
import { JOURNAL_WIDE } from "../../journal/keys.js";
import { JournalReader } from "../../journal/reader.js";
import { messageOf } from "../../protocol/errors.js";
import { auditLog, problemOf } from "../../store/audit.js";
import { auditChanges, auditUsage } from "../../store/changes/audit.js";
import { Facet } from "../../store/sessions.js";
import type { LogSource, Report } from "./report.js";

function report(value: Report): void {
  writeSync(1, `${JSON.stringify(value)}\n`);
}

function attempt(work: () => void): void {
  try {
    work();
  } catch (error) {
    report({ type: "problem", problem: problemOf(error) });
  }
}

function check(journal: JournalReader, firstLog: number, sources: LogSource[]): void {
  const found = new Set([JOURNAL_WIDE]);
  const lists = {
    heads: () => journal.logs(),
    index: () => Array.from(journal.index(Facet.listed), ({ log }) => log),
  };
  for (const source of sources) {
    attempt(() => {
      for (const log of lists[source]()) found.add(log);
    });
  }
  const logs = [...found].sort((first, second) => first - second);
  for (const [index, log] of logs.entries()) {
    if (log < firstLog) continue;
    journal.refresh();
    report({ type: "log", log, index, total: logs.length });
    auditLog(journal, log, {
      onSession: (sessionId) => report({ type: "session", sessionId }),
      onFrames: (count) => report({ type: "frames", count }),
      onProblem: (problem) => report({ type: "problem", problem }),
    });
  }
  report({ type: "file" });
  // A long silence would be taken for a hang.
  const onProgress = (): void => report({ type: "frames", count: 0 });
  attempt(() => auditChanges(journal, onProgress));
  attempt(() => auditUsage(journal, onProgress));
  attempt(() => journal.checkRecordCount());
  attempt(() => journal.checkBatches());
}

async function main([directory = "", firstLog, ...sources]: string[]): Promise<void> {
  const journal = JournalReader.open(directory);
  if (firstLog !== undefined) check(journal, Number(firstLog), sources as LogSource[]);
  await journal.close();
  report({ type: "done" });
}

main(process.argv.slice(2)).catch((error: unknown) => report({ type: "refused", message: messageOf(error) }));
