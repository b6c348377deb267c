import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Options } from "execa";
import { refusal } from "../protocol/errors.js";
import type { Command } from "./command.js";
import { withPrivateFilesHidden } from "./private-files.js";
import { errorCode } from "./system/common.js";

export type Child = ChildProcessWithoutNullStreams & { pid: number };

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "it, the interpreter on its first line, or the working directory does not exist",
  EACCES: "permission is denied to run it or to enter the working directory",
  E2BIG: "its arguments and environment are too large",
  EMFILE: "the runtime has too many open files; raise its limit or stop an agent",
  EAGAIN: "the limit on processes is reached",
  ENOMEM: "there is not enough memory",
};

/** `onSpawn` is called in the tick of the spawn, so that it misses no event. */
export async function spawnAgent(
  { file, args, cwd, env }: Command,
  privateFiles: readonly string[],
  onSpawn: (child: Child) => void,
): Promise<number> {
  let child: Child;
  try {
    const { execa } = await import("execa");
    const subprocess = withPrivateFilesHidden(privateFiles, (rest) =>
      execa(file, args, {
        cwd,
        env,
        extendEnv: false,
        stdio: ["pipe", "pipe", "pipe", ...rest] as Options["stdio"],
        buffer: false,
        reject: false,
        cleanup: false,
        forceKillAfterDelay: false,
        // A session of its own marks its descendants, and keeps the terminal's Ctrl-C from it. On Windows it would
        // only give each of its commands a console window.
        detached: process.platform !== "win32",
      }),
    );
    if (subprocess.pid === undefined) throw await subprocess;
    child = subprocess as unknown as Child;
  } catch (error) {
    // Only the code: the messages of execa and Node hold arguments and variables.
    const code = errorCode(error) ?? "unknown error";
    throw refusal("spawn_failed", `cannot start ${file}: ${CAUSES[code] ?? "the system refused"} (${code})`);
  }
  onSpawn(child);
  return child.pid;
}
