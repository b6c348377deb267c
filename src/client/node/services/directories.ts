// Keeps an agent's paths within its session's directories.
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { AcpErrorCode, ErrorCode, invalidParams, RuntimeError } from "../../../protocol/errors.js";
import { ignore } from "../../link/transport.js";

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** A failure of the file system, as an answer for the agent. */
export function explainFailure(error: unknown): never {
  if (error instanceof RuntimeError || !(error instanceof Error)) throw error;
  const code = codeOf(error) === "ENOENT" ? AcpErrorCode.notFound : ErrorCode.internal;
  throw new RuntimeError({ code, message: error.message, data: null, source: "runtime" });
}

/** The path with no links in it, whose last parts need not exist. `undefined` if it cannot be told where it leads. */
async function realPathOf(path: string): Promise<string | undefined> {
  const missing: string[] = [];
  for (let known = path; known !== dirname(known); known = dirname(known)) {
    const real = await realpath(known).catch(ignore);
    if (real) return join(real, ...missing);
    // It is there and yet has no real path: a link to nothing, through which a write would make its target.
    if (await lstat(known).catch(ignore)) return undefined;
    // A way back out of a missing directory could lead on through links that were never looked at.
    if (basename(known) === "..") return undefined;
    missing.unshift(basename(known));
  }
  return path;
}

function isWithin(directory: string, path: string): boolean {
  const rest = relative(directory, path);
  return rest.split(sep)[0] !== ".." && !isAbsolute(rest);
}

export class Directories {
  readonly #all: string[];

  constructor(
    readonly cwd: string,
    others: string[],
  ) {
    this.#all = [cwd, ...others].filter((directory) => directory !== "").map((directory) => resolve(directory));
  }

  /** Gives the real path, which is the one to use. */
  async confine(path: unknown, name: string): Promise<string> {
    if (typeof path !== "string" || !isAbsolute(path)) throw invalidParams(`${name} must be an absolute path`);
    const [real, ...allowed] = await Promise.all([path, ...this.#all].map(realPathOf));
    if (real !== undefined && allowed.some((directory) => directory && isWithin(directory, real))) return real;
    throw invalidParams(`${path} does not lead into the session's directories: ${this.#all.join(", ")}`);
  }
}
