// LMDB goes on writing to a file that has been removed, and its commits succeed, though nobody will ever read them.
import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { JournalError } from "./errors.js";
import { commitNumbers } from "./file-check.js";

const GONE = new Set<unknown>(["ENOENT", "ENOTDIR"]);

/** Notices when the journal's file is no longer the one that this process writes. That is final. */
export class FileWatch {
  readonly #file: number;
  #isClosed = false;
  readonly #identity: { dev: bigint; ino: bigint };
  #commits: string;
  #loss: JournalError | undefined;

  constructor(private readonly path: string) {
    this.#file = openSync(path, "r");
    this.#identity = fstatSync(this.#file, { bigint: true });
    this.#commits = commitNumbers(this.#file);
  }

  /** Whether it was removed, replaced, or written by another since the last commit. */
  loss(): JournalError | undefined {
    if (commitNumbers(this.#file) !== this.#commits) this.#lose("overwritten");
    try {
      const { dev, ino } = statSync(this.path, { bigint: true });
      if (dev !== this.#identity.dev || ino !== this.#identity.ino) this.#lose("replaced");
    } catch (error) {
      if (GONE.has((error as NodeJS.ErrnoException).code)) this.#lose("removed or moved");
    }
    return this.#loss;
  }

  /** Call it after each commit, and each attempt at one. */
  noteCommit(): void {
    this.#commits = commitNumbers(this.#file);
  }

  close(): void {
    if (!this.#isClosed) closeSync(this.#file);
    this.#isClosed = true;
  }

  #lose(how: string): void {
    this.#loss ??= new JournalError("lost", `${this.path} was ${how} while it was in use`);
  }
}
