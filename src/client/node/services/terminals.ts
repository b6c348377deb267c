// The terminals of one session.
import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { variablesOf } from "../../../protocol/acp.js";
import { invalidParams } from "../../../protocol/errors.js";
import type { JsonObject } from "../../../protocol/generated/types.js";
import { MIB } from "../../../protocol/limits.js";
import { type Directories, explainFailure } from "./directories.js";
import { optionalCount } from "./files.js";
import { type GuardedCommand, spawnGuarded } from "./guard.js";

const MAX_TERMINALS = 64;
const MAX_OUTPUT_BYTES = MIB;
/** How long output is awaited after the exit, should a process in the background hold the pipe open. */
const DRAIN_MS = 500;

interface ExitStatus {
  exitCode: number | null;
  signal: string | null;
}

const isContinuationByte = (byte = 0): boolean => byte >> 6 === 0b10;

class Terminal {
  readonly exited: Promise<ExitStatus>;
  #exitStatus: ExitStatus | null = null;
  #tail: Buffer = Buffer.alloc(0);
  #isTruncated = false;

  constructor(
    readonly command: GuardedCommand,
    private readonly maxBytes: number,
  ) {
    const { child, outputs } = command;
    for (const output of outputs) output.on("data", (chunk: Buffer) => this.#append(chunk));
    const drained = Promise.all(outputs.map((output) => new Promise((resolve) => output.on("close", resolve))));
    this.exited = new Promise((resolve) => {
      child.on("exit", (exitCode, signal) => {
        const finish = (): void => {
          clearTimeout(timer);
          this.#exitStatus = { exitCode, signal };
          resolve(this.#exitStatus);
        };
        const timer = setTimeout(finish, DRAIN_MS);
        void drained.then(finish);
      });
    });
  }

  output(): JsonObject {
    let start = 0;
    while (this.#isTruncated && isContinuationByte(this.#tail[start])) start++;
    // While it runs, a character that has only begun to arrive is held back.
    const output = new TextDecoder().decode(this.#tail.subarray(start), { stream: this.#exitStatus === null });
    return { output, truncated: this.#isTruncated, exitStatus: this.#exitStatus };
  }

  #append(chunk: Buffer): void {
    const all = Buffer.concat([this.#tail, chunk]);
    this.#isTruncated ||= all.length > this.maxBytes;
    this.#tail = all.subarray(Math.max(0, all.length - this.maxBytes));
  }
}

export class Terminals {
  readonly #open = new Map<unknown, Terminal>();
  /** Those whose processes may still be there, released or not. */
  readonly #commands = new Set<GuardedCommand>();

  constructor(
    private readonly directories: Directories,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async create(params: JsonObject, signal: AbortSignal): Promise<{ terminalId: string }> {
    const [command, args] = [params.command, params.args ?? []];
    if (typeof command !== "string" || command === "") throw invalidParams("command must be a string");
    if (!Array.isArray(args) || args.some((arg) => typeof arg !== "string"))
      throw invalidParams("args must be strings");
    const maxBytes = Math.min(optionalCount(params, "outputByteLimit") ?? Infinity, MAX_OUTPUT_BYTES);
    const cwd = await this.directories.confine(params.cwd ?? this.directories.cwd, "cwd");
    if (!(await stat(cwd).catch(explainFailure)).isDirectory()) throw invalidParams(`${cwd} is not a directory`);
    if (this.#open.size >= MAX_TERMINALS) throw invalidParams(`${MAX_TERMINALS} terminals are open; release one first`);
    // The agent may have gone during those looks, and would never release it.
    signal.throwIfAborted();
    let guarded: GuardedCommand;
    try {
      guarded = spawnGuarded(command, args, { cwd, env: { ...this.env, ...variablesOf(params.env) } });
    } catch (error) {
      explainFailure(error);
    }
    const terminalId = randomUUID();
    this.#open.set(terminalId, new Terminal(guarded, maxBytes));
    this.#commands.add(guarded);
    void guarded.gone.then(() => this.#commands.delete(guarded));
    await guarded.spawned.catch((error: unknown) => {
      this.#open.delete(terminalId);
      explainFailure(error);
    });
    return { terminalId };
  }

  named({ terminalId }: JsonObject): Terminal {
    const terminal = this.#open.get(terminalId);
    if (!terminal) throw invalidParams(`there is no terminal ${JSON.stringify(terminalId)}; it may have been released`);
    return terminal;
  }

  async kill(params: JsonObject): Promise<JsonObject> {
    const { command, exited } = this.named(params);
    command.end();
    await exited;
    return {};
  }

  release(params: JsonObject): Promise<JsonObject> {
    const killed = this.kill(params);
    this.#open.delete(params.terminalId);
    return killed;
  }

  async releaseAll(): Promise<void> {
    this.#open.clear();
    for (const command of this.#commands) command.end();
    await Promise.all(Array.from(this.#commands, ({ gone }) => gone));
  }
}
