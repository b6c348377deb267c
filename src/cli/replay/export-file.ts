// An export as a recording. Its file stays open until the process ends, so it may be renamed or removed meanwhile.
import { createReadStream, createWriteStream, fstatSync, mkdtempSync, openSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { asNumber } from "../../protocol/json.js";
import type { FrameRecord, SessionRecord } from "../../store/archive/format.js";
import { readOpenExport } from "../../store/archive/read.js";
import { removedOnSignal } from "../scratch.js";
import { UsageError } from "../usage-error.js";
import type { Recording } from "./recording.js";

/** The export is read again for each session, which a pipe does not allow. The copy has no name once it is open. */
async function openCopy(path: string): Promise<number> {
  const scratch = mkdtempSync(join(tmpdir(), "acp-runtime-replay-"));
  using _ = removedOnSignal(scratch);
  try {
    await pipeline(createReadStream(path), createWriteStream(join(scratch, "export")));
    return openSync(join(scratch, "export"), "r");
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function open(path: string): Promise<number> {
  const found = statSync(path);
  if (found.isFile()) return openSync(path, "r");
  if (found.isDirectory()) throw new Error(`${path} is a directory, not an export, and no session has that id`);
  const stdin = fstatSync(0);
  if (found.ino !== 0 && found.ino === stdin.ino && found.dev === stdin.dev)
    throw new UsageError(`${path} is stdin, which is for the client; name the export's file`);
  return openCopy(path);
}

function* sessionFrames(descriptor: number, path: string): Generator<FrameRecord> {
  for (const record of readOpenExport(descriptor, path)) {
    if (record.type === "agent") return;
    if (record.type === "frame") yield record;
  }
}

/** Checks the whole file first, so that no client is played half of a broken one. */
export async function openRecording(path: string): Promise<Recording> {
  const descriptor = await open(path);
  let found: SessionRecord | undefined;
  for (const record of readOpenExport(descriptor, path)) if (record.type === "session") found = record;
  const { session, agent, offers } = found as SessionRecord;
  return {
    sessionId: session.sessionId,
    version: asNumber(agent?.abilities?.protocolVersion) ?? 1,
    offers,
    frames: () => sessionFrames(descriptor, path),
  };
}
