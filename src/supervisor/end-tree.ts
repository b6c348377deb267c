import { setTimeout as delay } from "node:timers/promises";
import { READ_EVERY_MS, Stopwatch } from "../protocol/stopwatch.js";
import type { OperatingSystem } from "./system/types.js";
import { Census, type Lease, ProcessTree } from "./tree.js";

/** From the closing of stdin to SIGTERM. Agents save their history in this step and the next. */
const STDIN_GRACE_MS = 1000;
/** From SIGTERM to SIGKILL. */
const TERM_GRACE_MS = 1500;
export const KILL_AFTER_MS = STDIN_GRACE_MS + TERM_GRACE_MS;
/** Only a process stuck in the kernel outlasts SIGKILL, and it must not hold up everything else. */
const KILL_GRACE_MS = 7500;
/** For when the system lists nothing. */
const GIVE_UP_AFTER_MS = 30_000;

/**
 * Takes a tree whose stdin has just been closed through SIGTERM to SIGKILL, and gives the pids that could not be
 * ended. `look` updates the tree, and is false if it could not: a signal only ever follows a fresh look.
 */
export async function endTree(
  tree: ProcessTree,
  look: () => Promise<boolean>,
  system: Pick<OperatingSystem, "signal" | "stopPollMs">,
): Promise<number[]> {
  const stopwatch = new Stopwatch();
  // A look can take seconds where it runs a tool, and that is no suspend.
  const reading = setInterval(() => stopwatch.read(), READ_EVERY_MS);
  const asked = new Set<number>();
  const forbidden = new Set<number>();
  let askedAt: number | undefined;
  let giveUpAt = GIVE_UP_AFTER_MS;
  for (; stopwatch.read() < giveUpAt; await delay(system.stopPollMs)) {
    if (!(await look())) continue;
    const living = tree.living.filter(({ pid }) => !forbidden.has(pid));
    if (living.length === 0) break;
    const pids = new Set(living.map(({ pid }) => pid));
    const now = stopwatch.read();
    if (pids.has(tree.lease.rootPid) && now < STDIN_GRACE_MS) continue;

    const isFirstRound = askedAt === undefined;
    askedAt ??= now;
    const signal = now - askedAt < TERM_GRACE_MS ? "SIGTERM" : "SIGKILL";
    if (signal === "SIGTERM") giveUpAt = now + TERM_GRACE_MS + KILL_GRACE_MS;
    for (const { pid, parentPid } of living) {
      // What a process starts after SIGTERM is its way of cleaning up, and is left to it while it lives.
      const isDue = signal === "SIGKILL" || (!asked.has(pid) && (isFirstRound || !pids.has(parentPid)));
      if (!isDue) continue;
      asked.add(pid);
      if (!system.signal(pid, signal)) forbidden.add(pid);
    }
  }
  clearInterval(reading);
  return tree.pids;
}

/** Ends the trees of a runtime that has died, and gives the pids that could not be ended. */
export async function endAbandonedTrees(
  leases: readonly Lease[],
  system: OperatingSystem,
  afterLook?: () => void,
): Promise<number[]> {
  const trees = leases.map((lease) => new ProcessTree(lease));
  let pending: Promise<boolean> | undefined;
  const lookForAll = async (): Promise<boolean> => {
    try {
      const census = new Census(await system.processes(trees.flatMap((tree) => tree.pids)));
      for (const tree of trees) tree.update(census);
      return true;
    } catch {
      return false;
    } finally {
      pending = undefined;
      afterLook?.();
    }
  };
  const look = (): Promise<boolean> => (pending ??= lookForAll());
  return (await Promise.all(trees.map((tree) => endTree(tree, look, system)))).flat();
}
