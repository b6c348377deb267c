// A process that starts a session and loses its parent has no link left to its agent. But it inherits resource limits,
// through fork and exec and whatever its environment. Linux does not enforce the limit on resident memory, and shows
// it in /proc/PID/stat, so a random value of it marks all that one agent starts. Node cannot set a limit; prlimit can.
import { randomInt } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import which from "which";
import type { Command } from "../command.js";
import type { MarkedCommand, RunTool } from "./types.js";

/** Petabytes, so that a program which does heed the limit is not cramped. */
const FIRST_MARK = 2 ** 52;
const MARK_COUNT = 2 ** 48 - 1;
/** As much of a first line as the kernel reads. */
const SHEBANG_BYTES = 256;

export const asMark = (limit: number): number | undefined =>
  limit >= FIRST_MARK && limit < FIRST_MARK + MARK_COUNT ? limit : undefined;

/** Only the soft limit, so that a runtime which an agent starts can mark agents of its own. */
const setting = (mark: number): string[] => [`--rss=${mark}:`, "--"];

function interpreterOf(file: string): string | undefined {
  const head = Buffer.alloc(SHEBANG_BYTES);
  const descriptor = openSync(file, "r");
  try {
    return /^#![ \t]*([^ \t\n]+)/.exec(head.toString("utf8", 0, readSync(descriptor, head)))?.[1];
  } finally {
    closeSync(descriptor);
  }
}

function lacksInterpreter({ file, cwd = "" }: Command): boolean {
  try {
    const interpreter = interpreterOf(file);
    return interpreter !== undefined && !which.sync(resolve(cwd, interpreter), { nothrow: true });
  } catch {
    // A program need not be readable.
    return false;
  }
}

export class Marker {
  #prlimit: Promise<string | undefined> | undefined;

  constructor(private readonly run: RunTool) {}

  /** The same command with a new mark, if this system can set one. prlimit becomes the command, under the same pid. */
  async mark(command: Command): Promise<MarkedCommand> {
    this.#prlimit ??= this.#findPrlimit();
    const prlimit = await this.#prlimit.catch(() => {
      this.#prlimit = undefined;
    });
    // Behind prlimit, a script that cannot run would seem to start and then exit.
    if (!prlimit || lacksInterpreter(command)) return command;
    const mark = FIRST_MARK + randomInt(MARK_COUNT);
    return { ...command, file: prlimit, args: [...setting(mark), command.file, ...command.args], mark };
  }

  /** It is tried out first, since a hard limit or a sandbox may forbid the setting. */
  async #findPrlimit(): Promise<string | undefined> {
    const path = which.sync("prlimit", { path: `/usr/bin:/bin:${process.env.PATH ?? ""}`, nothrow: true });
    if (!path || !isAbsolute(path)) return undefined;
    return (await this.run(path, [...setting(FIRST_MARK), path, "--version"])) === "" ? undefined : path;
  }
}
