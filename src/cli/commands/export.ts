import type { JournalReader } from "../../journal/reader.js";
import { REDACTED } from "../../protocol/redact.js";
import { stripEscapes } from "../../protocol/text.js";
import { exportSession } from "../../store/archive/export.js";
import { redactItems } from "../../store/archive/redact/items.js";
import { Redactor } from "../../store/archive/redact/redactor.js";
import type { Rule } from "../../store/archive/redact/replacer.js";
import { sessionViewer, transcriptAsViewed } from "../../store/reading.js";
import { sessionRow } from "../../store/rows.js";
import type { StoredSession } from "../../store/sessions.js";
import type { DataOption } from "../declare/shared.js";
import { resolveSession, withReader } from "../open.js";
import { counted, safeJson } from "../output/format.js";
import { markdownLines } from "../output/markdown.js";
import { printLines, tell } from "../output/print.js";
import { Progress } from "../output/progress.js";
import { UsageError } from "../usage-error.js";

interface ExportOptions extends DataOption {
  format: "jsonl" | "markdown";
  redact?: string[];
}

/** By its place, since both its text and a replacement that was not meant as one may be secret. */
const ruleName = (index: number): string => `--redact #${index + 1}`;

function parseRules(values: string[]): Rule[] {
  const texts = new Set<string>();
  return values.map((value, index) => {
    const [, text = value, replacement = REDACTED] = /^(.*)=([^=]*)$/s.exec(value) ?? [];
    if (text === "") throw new UsageError(`${ruleName(index)} has no text to replace; give TEXT or TEXT=NEW`);
    if (texts.has(text)) throw new UsageError(`${ruleName(index)} has the same text as an earlier one`);
    texts.add(text);
    return { text, replacement };
  });
}

function reportCounts({ counts }: Redactor): void {
  for (const [index, [{ replacement }, count]] of [...counts].entries()) {
    // A pasted NAME=secret would put the secret in.
    const by = replacement === REDACTED ? "" : ", by the text after its last =";
    if (count > 0) tell(`${ruleName(index)}: ${counted(count, "replacement")}${by}`);
    else tell(`warning: ${ruleName(index)} replaced nothing; its text must match exactly, also in case`);
  }
}

function* jsonLines(journal: JournalReader, session: StoredSession, redactor?: Redactor): Generator<string> {
  using progress = new Progress("Exporting");
  const total = session.head.nextSequence - session.head.firstSequence;
  let done = 0;
  for (const record of exportSession(journal, session, redactor)) {
    if (!process.stdout.isTTY) progress.update(Math.min(done++, total), total);
    yield safeJson(record);
  }
}

/** Markdown drops control sequences. Were that done after redacting, it could join the halves of a text. */
const withoutEscapes = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value), (_key, field: unknown) =>
    typeof field === "string" ? stripEscapes(field) : field,
  );

function markdown(
  journal: JournalReader,
  directory: string,
  session: StoredSession,
  redactor?: Redactor,
): Iterable<string> {
  const row = sessionRow(journal, session);
  const { items } = transcriptAsViewed(journal, sessionViewer(directory), session);
  if (!redactor) return markdownLines(row, items);
  const { sessionId, title, engine, cwd } = row;
  return markdownLines(
    { ...row, ...redactor.record(withoutEscapes({ sessionId, title, engine, cwd })) },
    redactItems(redactor, items.map(withoutEscapes)),
  );
}

export async function exportCommand(id: string, options: ExportOptions): Promise<void> {
  const isMarkdown = options.format === "markdown";
  const rules = parseRules(options.redact ?? []).map((rule) =>
    isMarkdown ? { ...rule, text: stripEscapes(rule.text) || rule.text } : rule,
  );
  const redactor = rules.length > 0 ? new Redactor(rules) : undefined;
  await withReader(options, (journal, directory) => {
    const session = resolveSession(journal, id);
    return printLines(
      isMarkdown ? markdown(journal, directory, session, redactor) : jsonLines(journal, session, redactor),
    );
  });
  if (redactor) reportCounts(redactor);
}
