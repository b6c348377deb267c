import { compactJournal, workshopOf } from "../../journal/compact.js";
import { dropStagedLogs } from "../../store/archive/import.js";
import type { JsonOptions } from "../declare/shared.js";
import { refuseBesideRuntime, withReader, withWriter } from "../open.js";
import { byteSize } from "../output/format.js";
import { print, printJson, tell } from "../output/print.js";
import { removedOnSignal } from "../scratch.js";

export async function compact(options: JsonOptions): Promise<void> {
  const directory = await withReader(options, async (_, found) => found);
  refuseBesideRuntime(directory, "compact");
  await withWriter(directory, async (journal) => dropStagedLogs(journal));
  if (process.stderr.isTTY) tell(`compacting ${directory}`);
  using _ = removedOnSignal(workshopOf(directory));
  const sizes = await compactJournal(directory);
  if (options.json) await printJson(sizes);
  else await print(`compacted from ${byteSize(sizes.bytesBefore)} to ${byteSize(sizes.bytesAfter)}\n`);
}
