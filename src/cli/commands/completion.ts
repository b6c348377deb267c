import { type Complete, ShellCompDirective, script } from "@bomb.sh/tab";
import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";
import { JournalReader } from "../../journal/reader.js";
import { NAME } from "../../protocol/identity.js";
import { Facet, sessionsWith } from "../../store/sessions.js";
import { Installs } from "../../supervisor/installs.js";
import { knownEngines } from "../known-engines.js";
import { nameOf, oneLine } from "../output/format.js";
import { print } from "../output/print.js";
import { dataDirectory } from "../settings.js";

const MAX_OFFERED_SESSIONS = 100;
const MAX_TITLE_CHARACTERS = 60;
/** Agents choose the ids, and bash expands what it is offered. */
const PLAIN_WORD = /^\w[\w.@+-]*$/;
const PATH_FLAG = /^--(data|cwd|engines|registry|.*-file|tls-.*)$/;

export async function printScript(shell: string): Promise<void> {
  script(shell, NAME, NAME);
  // The library's script for bash never falls back on paths unless this is on.
  if (shell === "bash") await print(`compopt -o default ${NAME}\n`);
}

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
  const engines = knownEngines({ data: flagValue(words, "--data"), engines: flagValue(words, "--engines") });
  for (const name of engines.keys()) if (PLAIN_WORD.test(name)) offer(name, "");
}

function offerInstalled(words: string[], offer: Complete): void {
  const { manifests } = new Installs(dataDirectory(flagValue(words, "--data"))).read();
  for (const id of manifests.keys()) offer(id, "");
}

function wantsPath(words: string[]): boolean {
  const [before = "", typed = ""] = [words.at(-2), words.at(-1)];
  if (PATH_FLAG.test(before)) return true;
  if (words.length < 2 || typed.startsWith("-")) return false;
  return words[0] === "import" || (words[0] === "replay" && /[./~]/.test(typed));
}

/** A failure, such as a missing journal, offers nothing: the scripts discard stderr. */
export async function complete(program: Command, words: string[]): Promise<void> {
  // The adapter adds a `complete` command of its own, so it gets a copy of the program without ours.
  const copy = Object.assign(Object.create(program) as Command, {
    commands: program.commands.filter((one) => one.name() !== "complete"),
  });
  const completions = tab(copy);
  completions.commands.delete("complete");
  const handlers: Record<string, typeof offerSessions> = {
    id: offerSessions,
    session: offerSessions,
    engine: offerEngines,
    agent: offerInstalled,
  };
  for (const command of completions.commands.values()) {
    for (const [name, place] of [...command.arguments, ...command.options]) {
      if (Object.hasOwn(handlers, name)) place.handler = (offer: Complete) => handlers[name]?.(words, offer);
    }
  }
  // The library would turn the shell's own completion of paths off.
  if (wantsPath(words)) return print(`:${ShellCompDirective.ShellCompDirectiveDefault}\n`);
  // It takes an empty last word off the array, which the handlers still read.
  completions.parse([...words]);
}
