// When the runtime dies its ends of an agent's pipes close, and an agent may exit sooner than the watchdog can look
// for its newest children. So the watchdog holds copies of those ends, unread, and closes them once it has looked.
import type { ChildProcess, SendHandle } from "node:child_process";

/** A message to the watchdog. With a pipe, the watchdog holds it; without, it closes that agent's pipes. */
interface PipeMessage {
  pid: number;
}

/** Failures are ignored: without the copies, the watchdog only risks missing an agent's newest children. */
const ignore = (): void => {};

export function lendPipes(watchdog: ChildProcess | undefined, agent: ChildProcess): void {
  // Windows cannot pass a pipe to another process.
  if (!watchdog?.connected || process.platform === "win32") return;
  for (const pipe of [agent.stdin, agent.stdout, agent.stderr]) {
    // The bare handle, as Node's cluster module sends it: a socket would start reading as it arrives.
    const handle = (pipe as unknown as { _handle?: SendHandle })._handle;
    if (handle) watchdog.send({ pid: agent.pid }, handle, ignore);
  }
}

export function recallPipes(watchdog: ChildProcess | undefined, agent: ChildProcess): void {
  if (watchdog?.connected) watchdog.send({ pid: agent.pid }, ignore);
}

/** The watchdog's side. Gives the way to close them all, and any that are still on their way. */
export function holdPipes(): () => void {
  const held = new Map<{ close(): void }, number>();
  let isHolding = true;
  const close = (isDue: (pid: number) => boolean): void => {
    for (const [pipe, pid] of held) if (isDue(pid) && held.delete(pipe)) pipe.close();
  };
  process.on("message", ({ pid }: PipeMessage, pipe: unknown) => {
    if (pipe) held.set(pipe as { close(): void }, pid);
    if (!pipe || !isHolding) close((owner) => owner === pid);
  });
  return () => {
    isHolding = false;
    close(() => true);
  };
}
