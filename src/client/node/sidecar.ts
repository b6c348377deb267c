import { spawn } from "node:child_process";
import type { EngineTable } from "../../protocol/generated/types.js";
import { KIB } from "../../protocol/limits.js";
import { callListener } from "../link/emitter.js";
import { connectionLost, type Dial, ignore } from "../link/transport.js";
import type { LinkOptions } from "../types.js";
import { lineTransport } from "./line-transport.js";
import { defaultCommand } from "./runtime-path.js";

const STDERR_TAIL_CHARACTERS = 4 * KIB;
/** Well past the 3 s that the runtime gives its agents. */
const EXIT_GRACE_MS = 15_000;
/** How long a dead runtime's pipes are read, should a descendant hold them open. */
const DRAIN_MS = 500;

export interface SpawnOptions extends LinkOptions {
  /** The data directory. Give each app its own: only one runtime at a time can use it. */
  data?: string;
  /** Laid over the built-in engines. */
  engines?: EngineTable;
  /** Further arguments of `acp-runtime serve`. */
  args?: string[];
  /** Laid over this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** The program and its first arguments. By default this package's runtime, on the Node that is running. */
  command?: [string, ...string[]];
  /** Gets the runtime's stderr. */
  onLog?(text: string): void;
}

export const dialSidecar =
  ({ data, engines, args = [], env, command, onLog = ignore }: SpawnOptions): Dial =>
  (handlers) => {
    const [program, ...leading] = command ?? defaultCommand();
    const flags = ["--listen=stdio://", ...(data === undefined ? [] : [`--data=${data}`]), ...args];
    const child = spawn(program, [...leading, "serve", ...flags], {
      env: {
        ...process.env,
        ACP_RUNTIME_PARENT_PID: String(process.pid),
        ...(process.versions.electron && program === process.execPath && { ELECTRON_RUN_AS_NODE: "1" }),
        ...env,
        ...(engines && { ACP_RUNTIME_ENGINES: JSON.stringify(engines) }),
      },
      // Ctrl-C in a terminal goes to the whole process group, and what it means is for the host to decide.
      detached: true,
      windowsHide: true,
    });
    let stderrTail = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderrTail = (stderrTail + text).slice(-STDERR_TAIL_CHARACTERS);
      callListener(onLog, text);
    });
    child.stdin.on("error", ignore);
    child.on("error", ({ message }) => handlers.onClose(connectionLost(`cannot start the runtime: ${message}`)));
    child.on("exit", () => {
      setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), DRAIN_MS).unref();
    });
    const closed = new Promise<void>((resolve) => {
      child.on("close", (code, signal) => {
        const cause = `the runtime exited with ${signal ?? `code ${code}`}\n${stderrTail}`.trim();
        handlers.onClose(connectionLost(cause, { code, signal, stderrTail }));
        resolve();
      });
    });
    return lineTransport(child.stdout, child.stdin, handlers, async () => {
      child.stdin.end();
      const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
      await closed;
      clearTimeout(deadline);
    });
  };
