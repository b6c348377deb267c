// Runs a command so that its processes end when they are told to, and also when this process is killed.
import { type ChildProcess, execFile, type SpawnOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { ignore } from "../../link/transport.js";

export interface GuardedCommand {
  child: ChildProcess;
  outputs: Readable[];
  spawned: Promise<unknown>;
  /** Ends the command and all that it started. */
  end(): void;
  /** After `end`, once they have all been killed. */
  gone: Promise<unknown>;
}

const BASH = "/bin/bash";

/**
 * Leaves a guard in the command's process group, and then becomes the command. The guard waits for descriptor 3 to
 * close, as it does when the host dies. While it lives, the group's id cannot pass to a stranger. On Linux it also
 * finds the processes that have left the group, by their session or by a variable that they inherit.
 *
 * Node's pipes are sockets, which Linux cannot open again as /dev/stdout, so the output goes through a real pipe.
 */
const GUARD = `
( (
  trap '' HUP INT QUIT TERM PIPE
  PATH=/usr/bin:/bin:$PATH
  unset TMOUT
  read -r _ <&3
  for signal in TERM KILL; do
    inSession=$(grep -lE "[)] . [0-9]+ [0-9]+ $$ " /proc/[0-9]*/stat)
    marked=$(grep -lz "^ACP_TERMINAL_ID=$1$" /proc/[0-9]*/environ)
    for file in $marked $(grep -LE "[)] . [0-9]+ $$ " $inSession); do
      file=\${file#/proc/}
      kill -$signal "\${file%/*}"
    done
    kill -$signal 0
    sleep 1
  done
) </dev/null >/dev/null 2>&1 & )
ACP_PIPE=\${TMPDIR:-/tmp}/acp-terminal-$1
if command -p mkfifo -m 600 "$ACP_PIPE"; then
  ( (trap '' HUP INT QUIT TERM; command -p cat "$ACP_PIPE") 3<&- & )
  exec >"$ACP_PIPE"
  command -p rm "$ACP_PIPE"
fi
export ACP_TERMINAL_ID="$1"
shift
exec "$@" 2>&1 3<&-
`;

function spawnOnPosix(shell: string, commandLine: string[], options: SpawnOptions): GuardedCommand {
  // With -p, bash takes no options or start-up file from the variables, which are meant for the command.
  const child = spawn(shell, [shell === BASH ? "-pc" : "-c", GUARD, "sh", randomUUID(), ...commandLine], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const spawned = once(child, "spawn");
  // A spawn that runs out of descriptors has no pipes.
  const [output, lifeline] = [child.stdout, child.stdio?.[3] as Duplex | undefined];
  const gone = new Promise((resolve) => {
    lifeline?.on("error", ignore).on("close", resolve).resume();
    spawned.catch(resolve);
  });
  // A command may have killed its own group, guard and all, or left a process that no guard can find.
  const end = (): void => {
    lifeline?.end();
    void gone.then(() => {
      child.kill("SIGKILL");
      output?.destroy();
    });
  };
  return { child, outputs: output ? [output] : [], spawned, end, gone };
}

/** Node ends its own children when it exits, but not theirs. */
function spawnOnWindows(command: string, args: string[], options: SpawnOptions): GuardedCommand {
  const child = spawn(command, args, { ...options, windowsHide: true, stdio: ["ignore", "pipe", "pipe"] });
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  const end = (): void => {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    execFile(taskkill, ["/T", "/F", "/PID", String(child.pid)], { windowsHide: true }, () => child.kill());
  };
  const outputs = [child.stdout, child.stderr].filter((output) => output !== null);
  return { child, outputs, spawned: once(child, "spawn"), end, gone: once(child, "exit").catch(ignore) };
}

/** Agents send either a program with its arguments, or a whole line for a shell and no arguments. */
export function spawnGuarded(command: string, args: string[], options: SpawnOptions): GuardedCommand {
  const isShellLine = args.length === 0 && !(isAbsolute(command) && existsSync(command));
  if (process.platform === "win32") return spawnOnWindows(command, args, { ...options, shell: isShellLine });
  // Models write for bash, and dash drops the variables whose names it could not use itself.
  const shell = existsSync(BASH) ? BASH : "/bin/sh";
  return spawnOnPosix(shell, isShellLine ? [shell, "-c", command] : [command, ...args], options);
}
