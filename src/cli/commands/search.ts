import type { JournalReader } from "../../journal/reader.js";
import { messageOf } from "../../protocol/errors.js";
import type { SessionRow, TranscriptItem } from "../../protocol/generated/types.js";
import { storedRows } from "../../store/reading.js";
import { findSession } from "../../store/sessions.js";
import { readTranscript } from "../../store/transcript.js";
import { describeTurnEnd, planLine, toolCommand, toolOutput, toolTitle } from "../../transcript/describe.js";
import { contentText } from "../../transcript/index.js";
import { rawOutputText } from "../../transcript/raw-output.js";
import type { JsonOptions } from "../declare/shared.js";
import { withReader } from "../open.js";
import { oneLine, relativeTime } from "../output/format.js";
import { printJson, printLines, tell } from "../output/print.js";
import { Progress } from "../output/progress.js";
import { shortener } from "../output/short-ids.js";
import { paint } from "../output/style.js";
import { UsageError } from "../usage-error.js";

const CONTEXT_CHARACTERS = 40;

interface Match {
  sequence: number;
  recordedAt: number;
  kind: TranscriptItem["kind"];
  role?: string;
  excerpt: string;
}

function textOf(item: TranscriptItem): string {
  if (item.kind === "message") return `${item.remark?.error ?? ""}\n${contentText(item.content)}`;
  if (item.kind === "toolCall") {
    const outputs = new Set([toolOutput(item), rawOutputText(item.toolCall.rawOutput)]);
    return [toolTitle(item), toolCommand(item), ...outputs].join("\n");
  }
  if (item.kind === "plan") return item.entries.map(planLine).join("\n");
  return item.error === undefined ? "" : describeTurnEnd(item);
}

function excerptOf(text: string, pattern: RegExp): string | undefined {
  const line = oneLine(text);
  const found = pattern.exec(line);
  if (!found) return undefined;
  const [start, end] = [
    Math.max(0, found.index - CONTEXT_CHARACTERS),
    found.index + found[0].length + CONTEXT_CHARACTERS,
  ];
  const whole = line.slice(start, end).replace(/^\p{Surrogate}|\p{Surrogate}$/gu, "");
  return `${start > 0 ? "…" : ""}${whole}${end < line.length ? "…" : ""}`;
}

function matchesIn(journal: JournalReader, sessionId: string, pattern: RegExp): Match[] {
  try {
    const session = findSession(journal, sessionId);
    return (session ? readTranscript(journal, session.log).items : []).flatMap((item) => {
      const { sequence, recordedAt, kind } = item;
      const excerpt = excerptOf(textOf(item), pattern);
      return excerpt === undefined
        ? []
        : { sequence, recordedAt, kind, ...(kind === "message" && { role: item.role }), excerpt };
    });
  } catch (error) {
    // One damaged session must not hide what the others hold.
    tell(`cannot search the session ${sessionId}: ${messageOf(error)}`);
    process.exitCode = 1;
    return [];
  } finally {
    journal.refresh();
  }
}

function resultLines(id: string, row: SessionRow, matches: Match[], pattern: RegExp): string[] {
  const marked = (text: string): string => text.replace(pattern, (found) => paint("red", found));
  const about = paint("dim", `${oneLine(row.engine)}, ${relativeTime(row.lastActivityAt)}`);
  const where = ({ role, kind }: Match): string => (role ?? (kind === "toolCall" ? "tool" : kind)).padEnd(7);
  return [
    `${paint("bold", oneLine(id))}  ${about}  ${marked(oneLine(row.title))}`.trimEnd(),
    ...matches.map((match) => `  ${paint("dim", where(match))}  ${marked(match.excerpt)}`),
  ];
}

export async function search(text: string, options: JsonOptions): Promise<void> {
  if (oneLine(text) === "") throw new UsageError("there is no text to search for");
  const pattern = new RegExp(oneLine(text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
  await withReader(options, async (journal, directory) => {
    using progress = new Progress("Searching");
    const rows = storedRows(journal, directory);
    const shorten = shortener(rows.map((row) => row.sessionId));
    const results: { sessionId: string; title: string; matches: Match[] }[] = [];
    for (const [index, row] of rows.entries()) {
      const { sessionId, title } = row;
      progress.update(index, rows.length);
      const matches = matchesIn(journal, sessionId, pattern);
      if (matches.length === 0 && !pattern.test(oneLine(title))) continue;
      results.push({ sessionId, title, matches });
      progress.clear();
      if (!options.json) await printLines(resultLines(shorten(sessionId), row, matches, pattern));
    }
    progress.clear();
    if (options.json) await printJson(results);
    else if (results.length === 0) tell("nothing matches");
  });
}
