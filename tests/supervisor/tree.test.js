import { expect, test } from "vitest";
import { endTree } from "../../src/supervisor/end-tree.js";
import { Census, ProcessTree } from "../../src/supervisor/tree.js";

/** A process is `[pid, parentPid, leaderPid, startTime]`. */
const censusOf = (rows) =>
  new Census(
    new Map(rows.map(([pid, parentPid, leaderPid, startTime]) => [pid, { pid, parentPid, leaderPid, startTime }])),
  );

const ROOT = [10, process.pid, 10, 100];

function treeAfter(...looks) {
  const tree = ProcessTree.ofChild(10);
  for (const rows of looks) tree.update(censusOf(rows));
  return tree;
}

const CHILD_IN_OWN_SESSION = [11, 10, 11, 101];

// biome-ignore format: one case a line
test.each([
  ["descendants at any depth", [[ROOT, [11, 10, 11, 101], [12, 11, 12, 102], [13, 1, 13, 103]]], [10, 11, 12]],
  ["a member whose parent has died", [[ROOT, CHILD_IN_OWN_SESSION], [[11, 1, 11, 101]]], [11]],
  ["an orphan never seen, in the agent's session", [[[12, 1, 10, 102]]], [12]],
  ["an orphan never seen, in a dead member's session", [[ROOT, CHILD_IN_OWN_SESSION], [[12, 1, 11, 102]]], [12]],
  ["no stranger with a member's pid, nor its family", [[ROOT], [[10, 1, 10, 200], [11, 10, 10, 201]]], []],
  ["no stranger with the pid of an agent that died unseen", [[[10, 1, 10, 200]]], []],
  ["no stranger in a session whose number was once ours", [[ROOT], [], [[12, 1, 10, 300]]], []],
  ["no child of an earlier bearer of a member's pid", [[ROOT, [5, 10, 0, 50]]], [10]],
  ["nobody from a session that a member is in but did not make", [[[10, process.pid, 7, 100], [8, 7, 7, 150]]], [10]],
])("a tree holds %s", (_, looks, pids) => {
  expect(treeAfter(...looks).pids.sort()).toEqual(pids);
});

test("a process that may not be signalled is reported, not waited for", async () => {
  const tree = treeAfter([[12, 1, 10, 102]]);
  const signals = [];
  const signal = (...call) => signals.push(call) === 0;
  expect(await endTree(tree, async () => true, { signal })).toEqual([12]);
  expect(signals).toEqual([[12, "SIGTERM"]]);
});

test("no signal follows a look that failed", async () => {
  const tree = treeAfter([[12, 1, 10, 102]]);
  const signals = [];
  let failuresLeft = 3;
  async function look() {
    if (failuresLeft-- > 0) return false;
    tree.update(censusOf([]));
    return true;
  }
  expect(await endTree(tree, look, { signal: (...call) => signals.push(call) })).toEqual([]);
  expect(signals).toEqual([]);
});
