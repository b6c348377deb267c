import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

const POLL_MS = 10;
/** Generous, for a loaded machine; only a failing test waits this long. */
const DEFAULT_TIMEOUT_MS = 30_000;

/** The first truthy value of `probe`. */
export async function waitFor(probe, what = String(probe), timeoutMs = DEFAULT_TIMEOUT_MS) {
  const gaveUp = new Error(`waited ${timeoutMs} ms in vain for ${what}`);
  const start = performance.now();
  do {
    const found = await probe();
    if (found) return found;
    await delay(POLL_MS);
  } while (performance.now() - start < timeoutMs);
  throw gaveUp;
}

/** A zombie counts as gone: in a container, nobody may ever reap it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    if (process.platform !== "linux") return true;
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat[stat.lastIndexOf(")") + 2] !== "Z";
  } catch {
    return false;
  }
}

export const waitUntilGone = (...pids) => waitFor(() => !pids.some(isRunning), `the end of processes ${pids}`);
