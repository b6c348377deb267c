import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { commandLineOf } from "../../packaging/own-files.js";
import { NAME } from "../../protocol/identity.js";
import { KIB } from "../../protocol/limits.js";
import { setDeadline } from "../../supervisor/deadline.js";
import { environmentWithout } from "../settings.js";
import { UsageError } from "../usage-error.js";
import { daemonLogFile, daemonPidFile, daemonSocket } from "./address.js";

const STDERR_TAIL_CHARACTERS = 4 * KIB;
const START_DEADLINE_SECONDS = 30;
const MISUSE_EXIT_CODE = 2;

/** Runs `serve` apart from this process. Resolves with the URLs of its WebSocket listeners once it is ready. */
export function spawnDaemon(directory: string, serveArgs: string[]): Promise<string[]> {
  const own = [`--data=${directory}`, `--listen=unix://${daemonSocket(directory)}`];
  const [command, ...leading] = commandLineOf("cli");
  const child = spawn(command, [...leading, "serve", ...own, `--log-file=${daemonLogFile(directory)}`, ...serveArgs], {
    // It outlives whoever starts it, and must not keep a project's directory busy.
    cwd: process.platform === "win32" ? homedir() : "/",
    env: environmentWithout("parentPid"),
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  let cancelDeadline: (() => void) | undefined;
  return new Promise<string[]>((resolve, reject) => {
    let [readyLines, stderrTail] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      readyLines += text;
      if (!readyLines.endsWith("\n")) return;
      const listeners = readyLines.trim().split("\n");
      const done = (): void => resolve(listeners.flatMap((line) => JSON.parse(line).url ?? []));
      // A full disk must not fail the start.
      writeFile(daemonPidFile(directory), `${child.pid}\n`, { mode: 0o600 }).then(done, done);
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderrTail = (stderrTail + text).slice(-STDERR_TAIL_CHARACTERS);
    });
    child.on("error", reject).on("close", (code, signal) => {
      const cause = stderrTail.replace(`${NAME}: `, "").trim() || `it exited with ${signal ?? `code ${code}`}`;
      reject(new (code === MISUSE_EXIT_CODE ? UsageError : Error)(`cannot start the daemon: ${cause}`));
    });
    cancelDeadline = setDeadline(START_DEADLINE_SECONDS * 1000, () => {
      child.kill("SIGKILL");
      reject(new Error(`the daemon was not ready within ${START_DEADLINE_SECONDS} s`));
    });
  }).finally(() => {
    cancelDeadline?.();
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  });
}
