// On macOS an app that Finder or the Dock starts gets launchd's PATH, with no Homebrew or nvm on it. Engines are then
// not found, nor the `node` on their first lines. The user's own PATH is known only to the login shell.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { messageOf } from "../protocol/errors.js";
import { NAME } from "../protocol/identity.js";
import { KIB } from "../protocol/limits.js";
import { sendSignal } from "../supervisor/system/common.js";
import { environmentForAgents } from "./settings.js";

const LAUNCHD_PATH = new Set(["/usr/bin", "/bin", "/usr/sbin", "/sbin"]);
/** Set for the shell, whose start-up files may skip slow work, and may run this very program. */
const ASKING = "ACP_RUNTIME_READING_PATH";
const DEADLINE_MS = 5000;
const OUTPUT_TAIL_CHARACTERS = 256 * KIB;

const entriesOf = (path = ""): string[] => path.split(":").filter(Boolean);

const needsLoginPath = ({ platform, env }: NodeJS.Process): boolean =>
  platform === "darwin" && !env[ASKING] && entriesOf(env.PATH).every((entry) => LAUNCHD_PATH.has(entry));

export function readLoginPath(shell: string, env: NodeJS.ProcessEnv): Promise<string> {
  // Start-up files print what they like. printenv gives the same text under any shell, fish included.
  const fence = randomUUID();
  const script = `echo ${fence}; /usr/bin/printenv PATH; echo ${fence}`;
  // Interactive, since nvm installs itself in .zshrc; in a session of its own, so that it takes over no terminal.
  // csh and tcsh take -l only on its own.
  const child = spawn(shell, ["-i", ...(shell.endsWith("csh") ? [] : ["-l"]), "-c", script], {
    env: { ...env, [ASKING]: "1" },
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  let deadline: NodeJS.Timeout | undefined;
  return new Promise<string>((resolve, reject) => {
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-OUTPUT_TAIL_CHARACTERS);
      const path = new RegExp(`${fence}\n(.*)\n${fence}`).exec(output)?.[1];
      if (path) resolve(path);
    });
    child.on("error", reject).on("close", () => reject(new Error(`${shell} printed no PATH`)));
    deadline = setTimeout(() => {
      // Until its exit is reported, its pid is nobody else's.
      if (child.pid && child.exitCode === null && child.signalCode === null) sendSignal(-child.pid, "SIGKILL");
      reject(new Error(`${shell} printed no PATH within ${DEADLINE_MS / 1000} s`));
    }, DEADLINE_MS);
  }).finally(() => {
    clearTimeout(deadline);
    // What the start-up files left in the background may hold the pipe.
    child.stdout.destroy();
    child.unref();
  });
}

/** Puts the login shell's PATH before this process's own, if that is launchd's. Never fails. */
export async function adoptLoginPath(): Promise<void> {
  if (!needsLoginPath(process)) return;
  try {
    const path = await readLoginPath(process.env.SHELL || userInfo().shell || "/bin/zsh", environmentForAgents());
    process.env.PATH = [...new Set([...entriesOf(path), ...entriesOf(process.env.PATH)])].join(":");
  } catch (error) {
    process.stderr.write(`${NAME}: cannot get the login shell's PATH, so engines may be missed: ${messageOf(error)}\n`);
  }
}
