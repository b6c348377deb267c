import type { TranscriptItem } from "../../protocol/generated/types.js";
import type { SessionState } from "../../runstate/state.js";
import { sessionViewer, transcriptAsViewed } from "../../store/reading.js";
import type { JsonOptions } from "../declare/shared.js";
import { resolveSession, withReader } from "../open.js";
import { localTime, oneLine } from "../output/format.js";
import { printJson, printLines } from "../output/print.js";
import { paint } from "../output/style.js";
import { itemLines } from "../output/transcript.js";

function* lines(state: SessionState, items: TranscriptItem[], isFull: boolean): Generator<string> {
  yield paint("bold", `Session ${oneLine(state.sessionId)}`);
  const facts = {
    Title: state.title,
    Engine: state.engine,
    Directory: state.cwd,
    Started: localTime(state.createdAt),
    State: state.interruption === null ? state.state : `${state.state} (${state.interruption})`,
    Parent: state.parentSessionId,
    Continues: state.continues,
    "Moved to": state.continuedBy,
  };
  for (const [name, value] of Object.entries(facts)) if (value) yield `${`${name}:`.padEnd(11)}${oneLine(value)}`;
  for (const item of items) yield `\n${itemLines(item, isFull).join("\n")}`;
}

export async function show(id: string, options: JsonOptions & { limit?: number; full?: boolean }): Promise<void> {
  const { state, page } = await withReader(options, async (journal, directory) => {
    const session = resolveSession(journal, id);
    const page = transcriptAsViewed(journal, sessionViewer(directory), session, { limit: options.limit });
    return { state: sessionViewer(directory)(session).state, page };
  });
  await (options.json ? printJson(page) : printLines(lines(state, page.items, options.full === true)));
}
