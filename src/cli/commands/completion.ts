import { type Complete, script } from "@bomb.sh/tab";
import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";
import { JournalReader } from "../../journal/reader.js";
import { NAME } from "../../protocol/identity.js";
import { Facet, sessionsWith } from "../../store/sessions.js";
import { loadEngines } from "../../supervisor/engines.js";
import { nameOf, oneLine } from "../output/format.js";
import { dataDirectory, setting } from "../settings.js";

const MAX_OFFERED_SESSIONS = 100;
const MAX_TITLE_CHARACTERS = 60;
/** Agents choose the ids, and bash expands what it is offered. */
const PLAIN_WORD = /^\w[\w.@+-]*$/;

export const printScript = (shell: string): void => script(shell, NAME, NAME);

const flagValue = (words: string[], flag: string): string | undefined =>
  words.find((_, at) => words[at - 1] === flag) ??
  words.find((word) => word.startsWith(`${flag}=`))?.slice(flag.length + 1);

function offerSessions(words: string[], offer: Complete): void {
  const typed = words.at(-1)?.replace(/^--session=/, "") ?? "";
  const journal = JournalReader.open(dataDirectory(flagValue(words, "--data")));
  let count = 0;
  for (const { state } of sessionsWith(journal, Facet.listed)) {
    if (!state.sessionId.startsWith(typed) || !PLAIN_WORD.test(state.sessionId)) continue;
    offer(state.sessionId, oneLine(nameOf(state), MAX_TITLE_CHARACTERS));
    if (++count === MAX_OFFERED_SESSIONS) break;
  }
  void journal.close();
}

function offerEngines(words: string[], offer: Complete): void {
  const engines = loadEngines({ file: flagValue(words, "--engines"), json: setting("engines")?.value });
  for (const name of engines.keys()) if (PLAIN_WORD.test(name)) offer(name, "");
}

/** A failure, such as a missing journal, offers nothing: the scripts discard stderr. */
export function complete(program: Command, words: string[]): void {
  // The adapter adds the two commands that this file stands for, and so is given a copy to add them to.
  const copy = Object.assign(Object.create(program) as Command, {
    commands: program.commands.filter((one) => one.name() !== "complete"),
  });
  const completions = tab(copy);
  completions.commands.delete("complete");
  const handlers: Record<string, typeof offerSessions> = {
    id: offerSessions,
    session: offerSessions,
    engine: offerEngines,
  };
  for (const command of completions.commands.values()) {
    for (const [name, place] of [...command.arguments, ...command.options]) {
      if (Object.hasOwn(handlers, name)) place.handler = (offer: Complete) => handlers[name]?.(words, offer);
    }
  }
  completions.parse(words);
}
