// How the commands get at a journal and a session in it.
import { JournalError } from "../journal/errors.js";
import type { Journal } from "../journal/journal.js";
import { JournalReader } from "../journal/reader.js";
import { openForWriting } from "../store/migration.js";
import { runtimePid } from "../store/reading.js";
import { Facet, findSession, type StoredSession, sessionsWith } from "../store/sessions.js";
import type { DataOption } from "./declare/shared.js";
import { dataDirectory } from "./settings.js";
import { UsageError } from "./usage-error.js";

const MAX_CANDIDATES_SHOWN = 10;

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

/** `instead` names what does the job through a runtime, if anything does. */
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
  if (prefix === "") throw new UsageError("the session id is empty");
  const exact = findSession(journal, prefix);
  if (exact?.state.listed) return exact;
  const found: StoredSession[] = [];
  for (const session of sessionsWith(journal, Facet.listed))
    if (session.state.sessionId.startsWith(prefix)) found.push(session);
  if (!found[0]) throw new Error(`no session has the id ${prefix}; \`acp-runtime sessions\` lists them`);
  if (found.length === 1) return found[0];
  const shown = found.slice(0, MAX_CANDIDATES_SHOWN).map(({ state }) => `\n  ${state.sessionId}`);
  throw new Error(`${prefix} is ambiguous: ${found.length} session ids start with it${shown.join("")}`);
}
