// Finds what to play: a session of the journal, or else an export.
import { existsSync } from "node:fs";
import { JournalError } from "../../journal/errors.js";
import type { JournalReader } from "../../journal/reader.js";
import { messageOf } from "../../protocol/errors.js";
import { EMPTY_CATALOG } from "../../runstate/catalog.js";
import { Entries } from "../../store/entries.js";
import { readFrames } from "../../store/reading.js";
import type { StoredSession } from "../../store/sessions.js";
import type { DataOption } from "../declare/shared.js";
import { isMissing, resolveSession, withReader } from "../open.js";
import { tell } from "../output/print.js";
import { UsageError } from "../usage-error.js";
import { openRecording } from "./export-file.js";
import type { Recording } from "./recording.js";

const storedRecording = (journal: JournalReader, session: StoredSession): Recording => ({
  sessionId: session.state.sessionId,
  version: Entries.origin.get(journal, session.log)?.abilities?.protocolVersion ?? 1,
  offers: Entries.catalog.get(journal, session.log) ?? EMPTY_CATALOG,
  frames: () => readFrames(journal, session),
});

/** `whyNoSession` is what looking for it in the journal threw. */
function checkIsFile(argument: string, whyNoSession: unknown): void {
  if (argument === "-") throw new UsageError("an export cannot come on stdin, which is for the client; name its file");
  if (!existsSync(argument)) {
    const cause = isMissing(whyNoSession) ? `no session has that id: ${whyNoSession.message}` : messageOf(whyNoSession);
    throw new Error(`there is no file ${argument}, and ${cause}`);
  }
  if (whyNoSession instanceof JournalError && whyNoSession.kind !== "missing")
    tell(`taking ${argument} for a file, since the journal cannot be read: ${whyNoSession.message}`);
}

export async function withRecording(
  idOrFile: string,
  options: DataOption,
  play: (recording: Recording) => Promise<void>,
): Promise<void> {
  if (idOrFile === "") throw new UsageError("the session id is empty");
  let isStored = false;
  try {
    return await withReader(options, (journal) => {
      const session = resolveSession(journal, idOrFile);
      isStored = true;
      return play(storedRecording(journal, session));
    });
  } catch (error) {
    if (isStored || error instanceof UsageError) throw error;
    checkIsFile(idOrFile, error);
  }
  await play(await openRecording(idOrFile));
}
