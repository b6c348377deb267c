import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Options } from "execa";
import { refusal } from "../protocol/errors.js";
import type { Command } from "./command.js";
import { requireFreeDescriptors } from "./descriptors.js";
import { withPrivateFilesHidden } from "./private-files.js";
import { errorCode } from "./system/common.js";
import type { MarkedCommand, OperatingSystem } from "./system/types.js";

export type Child = ChildProcessWithoutNullStreams & { pid: number };

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "it, the interpreter on its first line, or the working directory does not exist",
  EACCES: "permission is denied to run it or to enter the working directory",
  E2BIG: "its arguments and environment are too large",
  EMFILE: "the runtime has too many open files; raise its limit or stop an agent",
  ENFILE: "the system has too many open files",
  EAGAIN: "the limit on processes is reached",
  ENOMEM: "there is not enough memory",
};

/** An agent must leave enough for the watchdog, and for a host that comes to stop one. */
const FREE_DESCRIPTORS = 16;
const PIPES = ["pipe", "pipe", "pipe"] as const;
const PLAIN = { extendEnv: false, buffer: false, reject: false, cleanup: false, forceKillAfterDelay: false } as const;

/** `onSpawn` is called in the tick of the spawn, so that it misses no event. */
export async function spawnAgent(
  command: Command,
  { privateFiles, system }: { privateFiles: readonly string[]; system: Pick<OperatingSystem, "mark"> },
  onSpawn: (child: Child, mark: number | undefined) => void,
): Promise<number> {
  const marked: MarkedCommand = (await system.mark?.(command)) ?? command;
  const { file, args, cwd, env, mark } = marked;
  let child: Child;
  try {
    // Node remembers an import that failed, and a spawn that runs out of descriptors would crash in execa.
    requireFreeDescriptors(FREE_DESCRIPTORS);
    const { execa } = await import("execa");
    requireFreeDescriptors(FREE_DESCRIPTORS);
    // A session of its own ties its descendants to it, and keeps the terminal's Ctrl-C from it. On Windows it would
    // only give each of its commands a console window.
    const detached = process.platform !== "win32";
    // execa runs a .cmd file through this, or else through any cmd.exe in the agent's working directory.
    if (process.platform === "win32") process.env.ComSpec ||= `${process.env.SystemRoot}\\System32\\cmd.exe`;
    const subprocess = withPrivateFilesHidden(privateFiles, (rest) =>
      execa(file, args, { cwd, env, stdio: [...PIPES, ...rest] as Options["stdio"], detached, ...PLAIN }),
    );
    if (subprocess.pid === undefined) throw await subprocess;
    child = subprocess as unknown as Child;
  } catch (error) {
    // Only the code: the messages of execa and Node hold arguments and variables.
    const code = errorCode(error) ?? "unknown error";
    throw refusal("spawn_failed", `cannot start ${command.file}: ${CAUSES[code] ?? "the system refused"} (${code})`);
  }
  marked.onSpawn?.(child.pid);
  onSpawn(child, mark);
  return child.pid;
}
