import type { JournalReader } from "../../journal/reader.js";
import { exportSession } from "../../store/archive/export.js";
import { sessionViewer, transcriptAsViewed } from "../../store/reading.js";
import { sessionRow } from "../../store/rows.js";
import type { StoredSession } from "../../store/sessions.js";
import type { DataOption } from "../declare/shared.js";
import { resolveSession, withReader } from "../open.js";
import { safeJson } from "../output/format.js";
import { markdownLines } from "../output/markdown.js";
import { printLines } from "../output/print.js";
import { Progress } from "../output/progress.js";

function* jsonLines(journal: JournalReader, session: StoredSession): Generator<string> {
  using progress = new Progress("Exporting");
  const total = session.head.nextSequence - session.head.firstSequence;
  let done = 0;
  for (const record of exportSession(journal, session)) {
    if (!process.stdout.isTTY) progress.update(Math.min(done++, total), total);
    yield safeJson(record);
  }
}

export function exportCommand(id: string, options: DataOption & { format: "jsonl" | "markdown" }): Promise<void> {
  return withReader(options, (journal, directory) => {
    const session = resolveSession(journal, id);
    if (options.format === "jsonl") return printLines(jsonLines(journal, session));
    return printLines(
      markdownLines(sessionRow(journal, session), transcriptAsViewed(journal, sessionViewer(directory), session).items),
    );
  });
}
