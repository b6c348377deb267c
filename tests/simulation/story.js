// What happened in a run, step by step, for whoever has to explain its failure.
import { writeFileSync } from "node:fs";

const TRACE_FILE = process.env.SIMULATION_TRACE;
const SHOWN_LINES = 60;

const namesIn = (text, kinds) => text.match(new RegExp(`\\b(${kinds})-\\d+`, "g")) ?? [];
const anyOf = (names) => new RegExp(`\\b(${[...new Set(names)].join("|") || "none"})\\b`);

export class Story {
  lines = [];
  #withMessages = [];

  add(step, line) {
    this.lines.push(`${step} ${line}`);
    if (TRACE_FILE) this.#withMessages.push(`${step} ${line}`);
  }

  addMessage(step, line) {
    if (TRACE_FILE) this.#withMessages.push(`${step}     ${line}`);
  }

  /** The last of what happened to the runtime, and to the sessions and people that `failure` is about. */
  behind(failure) {
    const subjects = namesIn(failure, "prompt|delivery|question|request");
    const about = [failure, ...this.lines.filter((line) => subjects.length > 0 && anyOf(subjects).test(line))].join();
    const [sessions, people] = [
      anyOf([...subjects, ...namesIn(about, "session")]),
      anyOf(namesIn(about, "user|editor")),
    ];
    const isWanted = (line) =>
      /^\d+ the /.test(line) || sessions.test(line) || (people.test(line) && /link of| leave/.test(line));
    return this.lines.filter(isWanted).slice(-SHOWN_LINES).join("\n");
  }

  save() {
    if (TRACE_FILE) writeFileSync(TRACE_FILE, this.#withMessages.join("\n"));
  }
}
