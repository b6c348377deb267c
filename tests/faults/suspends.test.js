import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Outbox, STALLED_AFTER_MS } from "../../src/server/outbox.js";
import { endTree } from "../../src/supervisor/end-tree.js";
import { StdinWriter } from "../../src/supervisor/stdin-writer.js";
import { ProcessTree } from "../../src/supervisor/tree.js";

/** To a suspended process, the monotonic clock jumps while no timer fires. Gives the way to have it jump. */
function suspender() {
  const now = performance.now.bind(performance);
  let jumpedMs = 0;
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + jumpedMs);
  onTestFinished(() => spy.mockRestore());
  return () => (jumpedMs += 3_600_000);
}

test("a stop that is suspended before each look still goes through SIGTERM to SIGKILL", async () => {
  const suspend = suspender();
  const tree = new ProcessTree({ rootPid: 10, members: [], leaderPids: [] });
  const signals = [];
  async function look() {
    suspend();
    tree.living = signals.includes("SIGKILL") ? [] : [{ pid: 10, parentPid: 1 }];
    return true;
  }
  await endTree(tree, look, { signal: (_, signal) => signals.push(signal) });
  expect(signals).toEqual(["SIGTERM", "SIGKILL"]);
});

test("a suspend is not a reader's stall", async () => {
  const suspend = suspender();
  const outbox = new Outbox({ kind: "unix", write() {} }, () => {});
  outbox.push("{}", "event");
  suspend();
  expect(outbox.stalledMs).toBeGreaterThan(0);
  expect(outbox.stalledMs).toBeLessThan(STALLED_AFTER_MS);
});

test("a suspend is not an agent's failure to read", async () => {
  const suspend = suspender();
  const problems = [];
  const stdin = new StdinWriter({ onClosed() {}, onUnread: (problem) => problems.push(problem) });
  onTestFinished(() => stdin.discard());
  stdin.connect(new PassThrough());
  stdin.write("x".repeat(1_000_000));
  suspend();
  stdin.excuse(false);
  // Timers of one length fire in order, and a missed deadline is told in the immediate after its own.
  await delay(1);
  await delay(1);
  expect(problems).toEqual([]);
});
