import { homedir } from "node:os";
import { sep } from "node:path";
import type { Labels, SessionRow, State } from "../../protocol/generated/types.js";
import { storedRows } from "../../store/reading.js";
import type { JsonOptions } from "../declare/shared.js";
import { isMissing, withReader } from "../open.js";
import { oneLine, relativeTime } from "../output/format.js";
import { printJson, printLines, tell } from "../output/print.js";
import { shortener } from "../output/short-ids.js";
import { STATE_STYLES } from "../output/style.js";
import { type Column, table } from "../output/table.js";

const MAX_DIRECTORY_CHARACTERS = 40;

interface Options extends JsonOptions {
  state?: State;
  label?: Labels;
  limit?: number;
}

function shortDirectory(path: string): string {
  const home = homedir();
  const short = oneLine(path === home || path.startsWith(home + sep) ? `~${path.slice(home.length)}` : path);
  return short.length > MAX_DIRECTORY_CHARACTERS ? `…${short.slice(1 - MAX_DIRECTORY_CHARACTERS)}` : short;
}

const columns = (shorten: (id: string) => string): Column<SessionRow>[] => [
  { heading: "ID", text: (row) => shorten(row.sessionId) },
  { heading: "STATE", text: (row) => row.state, style: (row) => STATE_STYLES[row.state] },
  { heading: "ENGINE", text: (row) => row.engine },
  { heading: "ACTIVE", text: (row) => relativeTime(row.lastActivityAt) },
  { heading: "DIRECTORY", text: (row) => shortDirectory(row.cwd) },
  { heading: "TITLE", text: (row) => `${row.title} ${row.interruption === null ? "" : `(${row.interruption})`}` },
];

export async function sessions(options: Options): Promise<void> {
  let absence = "no sessions";
  const all = await withReader(options, async (journal, directory) => storedRows(journal, directory)).catch((error) => {
    if (!isMissing(error)) throw error;
    absence = `no sessions: ${error.message}`;
    return [];
  });
  const labels = Object.entries(options.label ?? {});
  const rows = all
    .filter(
      (row) =>
        (options.state ?? row.state) === row.state && labels.every(([name, value]) => row.labels[name] === value),
    )
    .slice(0, options.limit);
  if (options.json) await printJson(rows);
  else if (rows.length === 0) tell(absence);
  else await printLines(table(columns(shortener(all.map((row) => row.sessionId))), rows));
}
