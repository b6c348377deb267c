import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { ResultOf } from "../../protocol/generated/types.js";
import { importReport, importSession, planImport } from "../../store/archive/import.js";
import { probeDaemon } from "../daemon/connect.js";
import type { JsonOptions } from "../declare/shared.js";
import { isMissing, refuseBesideRuntime, withReader, withWriter } from "../open.js";
import { counted, oneLine } from "../output/format.js";
import { print, printJson } from "../output/print.js";
import { Progress } from "../output/progress.js";
import { removedOnSignal } from "../scratch.js";
import { dataDirectory } from "../settings.js";

type Report = ResultOf<"importSession">;

async function importFile(path: string, name: string, options: JsonOptions): Promise<Report> {
  const directory = dataDirectory(options.data);
  const { size } = statSync(path);
  using progress = new Progress("Importing");
  const pass = (number: number) => ({
    path,
    name,
    onProgress: (read: number) => progress.update(number * size + read, 2 * size),
  });
  // Reading first means that a bad file creates nothing, and that one already imported needs no lock.
  const plan = await withReader(options, (journal) => planImport(journal, pass(0))).catch((error) => {
    if (!isMissing(error)) throw error;
    return planImport(undefined, pass(0));
  });
  if (plan.status === "present") return importReport(plan);
  await using daemon = await probeDaemon(directory);
  // A path such as /dev/stdin means another file to the daemon.
  if (daemon) return await daemon.call("importSession", { path: realpathSync(path) });
  refuseBesideRuntime(directory, "import", ", or import into another --data directory");
  await withWriter(directory, (journal) => importSession(journal, pass(1), plan));
  return importReport(plan);
}

/** The file is read twice, which a pipe does not allow. */
async function importStream(stream: NodeJS.ReadableStream, name: string, options: JsonOptions): Promise<Report> {
  const scratch = join(tmpdir(), `acp-runtime-import-${randomUUID()}`);
  using _ = removedOnSignal(scratch);
  mkdirSync(scratch, { mode: 0o700 });
  try {
    await pipeline(stream, createWriteStream(join(scratch, "export")));
    return await importFile(join(scratch, "export"), name, options);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function importFrom(file: string, options: JsonOptions): Promise<Report> {
  if (file === "-") return importStream(process.stdin, "stdin", options);
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || found.isDirectory())
    throw new Error(`${file} ${found ? "is a directory, not an export" : "does not exist"}`);
  return found.isFile() ? importFile(file, file, options) : importStream(createReadStream(file), file, options);
}

export async function importCommand(file: string, options: JsonOptions): Promise<void> {
  const { sessionId, frames, outcome } = await importFrom(file, options);
  if (options.json) await printJson({ sessionId, frames, outcome });
  else await print(`${oneLine(sessionId)} ${outcome} (${counted(frames, "frame")})\n`);
}
