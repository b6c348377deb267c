// How the commands get at a journal and a session in it.
import { JournalError } from "../journal/errors.js";
import type { Journal } from "../journal/journal.js";
import { JournalReader } from "../journal/reader.js";
import { openForWriting } from "../store/migration.js";
import { runtimePid } from "../store/reading.js";
import { Facet, findSession, type StoredSession, sessionsWith } from "../store/sessions.js";
import { idByPrefix } from "./control/ids.js";
import type { DataOption } from "./declare/shared.js";
import { dataDirectory } from "./settings.js";

async function closing<Opened extends JournalReader, Result>(
  journal: Opened,
  work: (journal: Opened) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(journal);
  } finally {
    await journal.close();
  }
}

export const isMissing = (error: unknown): error is JournalError =>
  error instanceof JournalError && error.kind === "missing";

export async function withReader<Result>(
  { data }: DataOption,
  work: (journal: JournalReader, directory: string) => Promise<Result>,
): Promise<Result> {
  const directory = dataDirectory(data);
  return closing(JournalReader.open(directory), (journal) => work(journal, directory));
}

/** `instead` names another way to do the job, if there is one. */
export function refuseBesideRuntime(directory: string, command: string, instead = ""): void {
  const pid = runtimePid(directory);
  if (pid === undefined) return;
  const cause = `${command} writes to the journal, and ${directory} is in use by the process with pid ${pid}`;
  const wayOut = "Stop that first (`acp-runtime daemon stop`, or quit the app that runs it)";
  throw new JournalError("locked", `${cause}. ${wayOut}${instead}`);
}

export const withWriter = async <Result>(
  directory: string,
  work: (journal: Journal) => Promise<Result>,
): Promise<Result> => closing(openForWriting(directory), work);

/** The session with that id, or else the only one whose id starts so. */
export function resolveSession(journal: JournalReader, prefix: string): StoredSession {
  const exact = findSession(journal, prefix);
  if (exact?.state.listed) return exact;
  const ids = Array.from(sessionsWith(journal, Facet.listed), ({ state }) => state.sessionId);
  return findSession(journal, idByPrefix(ids, prefix)) as StoredSession;
}
