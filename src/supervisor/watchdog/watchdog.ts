import { type ChildProcess, spawn } from "node:child_process";
import { parse } from "node:path";
import type { CommandLine } from "../../packaging/own-files.js";
import { messageOf } from "../../protocol/errors.js";
import type { Log } from "../../protocol/log.js";
import { withPrivateFilesHidden } from "../private-files.js";
import { plainEnvironment } from "../system/index.js";
import type { Lease } from "../tree.js";
import { lendPipes, recallPipes } from "./held-pipes.js";

/** A watchdog that cannot run is not started in a tight loop. */
const MIN_MS_BETWEEN_STARTS = 1000;

/** Keeps a watchdog process running, and informed, for as long as there are leases. */
export class Watchdog {
  #leases: readonly Lease[] = [];
  readonly #agents = new Set<ChildProcess>();
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  #isBehind = false;
  /** Settles when the last one started is gone. */
  ended: Promise<void> = Promise.resolve();

  constructor(
    private readonly commandLine: CommandLine,
    private readonly privateFiles: readonly string[],
    private readonly log: Log,
  ) {}

  guard(leases: readonly Lease[]): void {
    this.#leases = leases;
    if (leases.length === 0) this.#dismiss();
    else if (this.#child) this.#inform();
    else if (!this.#restart) this.#start();
  }

  /** Gives the way to have them closed. */
  holdPipesOf(agent: ChildProcess): () => void {
    this.#agents.add(agent);
    lendPipes(this.#child, agent);
    return () => {
      if (this.#agents.delete(agent)) recallPipes(this.#child, agent);
    };
  }

  #dismiss(): void {
    clearTimeout(this.#restart);
    this.#restart = undefined;
    // One whose spawn has just failed has no pid, and Node would signal our own group.
    if (this.#child?.pid) this.#child.kill("SIGKILL");
    this.#child = undefined;
  }

  #start(): void {
    const startedAt = performance.now();
    this.#restart = undefined;
    try {
      const child = this.#spawn();
      this.#child = child;
      this.ended = new Promise((resolve) => {
        const onGone = (cause: string): void => {
          resolve();
          if (this.#child === child) this.#replace(startedAt, cause);
        };
        child.on("error", (error) => onGone(error.message));
        child.on("exit", (code, signal) => onGone(signal ?? `exit code ${code}`));
      });
      child.stdin?.on("error", () => {});
      this.#inform();
      for (const agent of this.#agents) lendPipes(child, agent);
    } catch (error) {
      this.#replace(startedAt, messageOf(error));
    }
  }

  #spawn(): ChildProcess {
    // In a session of its own, it outlives a signal to the runtime's group. At the root, it keeps no directory in use.
    const options = { detached: true, cwd: parse(process.execPath).root, env: plainEnvironment(), windowsHide: true };
    const [command, ...args] = this.commandLine;
    return withPrivateFilesHidden(this.privateFiles, (rest) =>
      spawn(command, args, { ...options, stdio: ["pipe", "ignore", "ignore", ...rest, "ipc"] }),
    );
  }

  #replace(startedAt: number, cause: string): void {
    this.log.warn({ cause }, "the watchdog has ended; starting another");
    this.#child = undefined;
    this.#restart = setTimeout(() => this.#start(), Math.max(0, startedAt + MIN_MS_BETWEEN_STARTS - performance.now()));
  }

  /** At most one list waits in the pipe's buffer; of those that come meanwhile only the last matters. */
  #inform(): void {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) return;
    this.#isBehind = stdin.writableLength > 0;
    if (this.#isBehind) return;
    stdin.write(`${JSON.stringify(this.#leases)}\n`, () => {
      if (this.#isBehind) this.#inform();
    });
  }
}
