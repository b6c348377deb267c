// Runs npm and uv as an agent is run, so that neither they nor their install scripts outlive a command that is killed.
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { lockFile } from "../journal/lock.js";
import { KIB } from "../protocol/limits.js";
import type { Log } from "../protocol/log.js";
import type { Environment } from "../supervisor/command.js";
import { setDeadline } from "../supervisor/deadline.js";
import { Supervisor } from "../supervisor/supervisor.js";
import type { ExitStatus } from "../supervisor/types.js";
import type { Job } from "./job.js";

const OUTPUT_TAIL_CHARACTERS = 2 * KIB;
const MAX_MINUTES = 30;
const ignore = (): void => {};
const SILENT: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** npm buries a network failure under the error's stack and fields. */
const NPM_ERROR_DUMP = /^npm (?:error|ERR!)(?: {5}at .*| {3}\w+: .*| \}|)\r?\n/gm;

export interface ToolRun {
  tool: "npm" | "uv";
  args: string[];
  cwd: string;
  env?: Environment;
}

export class Tools {
  readonly #supervisor: Supervisor;

  /** The caller holds the lock on `directory`. */
  constructor(
    directory: string,
    private readonly job: Job,
  ) {
    this.#supervisor = new Supervisor({
      engines: new Map(["npm", "uv"].map((command) => [command, { command }])),
      baseEnv: job.env,
      leaseFile: join(directory, "leases.json"),
      privateFiles: [lockFile(directory)],
      log: SILENT,
    });
  }

  async run({ tool, args, cwd, env }: ToolRun): Promise<void> {
    const { signal } = this.job;
    signal.throwIfAborted();
    const decoder = new StringDecoder();
    let [output, isLate] = ["", false];
    const onOutput = (chunk: Buffer): void => {
      output = (output + decoder.write(chunk)).slice(-OUTPUT_TAIL_CHARACTERS);
    };
    let onExit: (status: ExitStatus) => void = ignore;
    const exited = new Promise<ExitStatus>((resolve) => {
      onExit = resolve;
    });
    const child = this.#supervisor.launch(
      { engine: tool, args, cwd, env: { ...env } },
      { onStdout: onOutput, onStderr: onOutput, onExit, onFault: ignore, onDeath: ignore, onPorts: ignore },
    );
    const stop = (): void => child.stop();
    signal.addEventListener("abort", stop);
    const cancelDeadline = setDeadline(MAX_MINUTES * 60_000, () => {
      isLate = true;
      stop();
    });
    try {
      await child.spawned;
      const status = await exited;
      if (status.code === 0 && !isLate) return;
      const ending = isLate
        ? `took more than ${MAX_MINUTES} minutes`
        : `failed (${status.signal ?? `exit code ${status.code}`})`;
      throw new Error(`${tool} ${ending}:\n${output.replace(NPM_ERROR_DUMP, "").trim().replace(/^/gm, "  ")}`);
    } finally {
      cancelDeadline();
      signal.removeEventListener("abort", stop);
    }
  }

  close(): Promise<void> {
    return this.#supervisor.close();
  }
}
