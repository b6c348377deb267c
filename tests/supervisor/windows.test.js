// Races that no real system can be made to lose, against a model of Windows. tests/windows has the real calls.
import { expect, test } from "vitest";
import { endTree } from "../../src/supervisor/end-tree.js";
import { Windows } from "../../src/supervisor/system/windows.js";
import { parseListenerTable } from "../../src/supervisor/system/windows-tables.js";
import { Census, ProcessTree } from "../../src/supervisor/tree.js";

const ENTRY_BYTES = 256;
const AGENT = process.pid + 10;

/** A handle is the process or the job itself. A child is in its parent's job, and keeps its parent's pid for ever. */
function modelOfWindows() {
  const living = new Map();
  const open = new Set();
  let now = 0n;
  const opened = (thing) => (thing ? open.add(thing) && thing : 0);
  const start = (pid, parentPid) => {
    now += 10_000n;
    living.set(pid, { pid, parentPid, created: now, job: living.get(parentPid)?.job });
  };
  const api = {
    processList() {
      const list = Buffer.alloc(living.size * ENTRY_BYTES);
      for (const [index, { pid, parentPid, created }] of [...living.values()].entries()) {
        const entry = list.subarray(index * ENTRY_BYTES);
        entry.writeUInt32LE(index + 1 < living.size ? ENTRY_BYTES : 0, 0);
        entry.writeUInt32LE(1, 4);
        entry.writeBigUInt64LE(created, 32);
        entry.writeUInt32LE(pid, 80);
        entry.writeUInt32LE(parentPid, 88);
      }
      return list;
    },
    openProcess: (pid) => opened(living.get(pid)),
    creationTime: ({ created }) => created,
    terminate: ({ pid }) => living.delete(pid),
    createJob: () => opened({}),
    assign: (job, member) => Object.assign(member, { job }),
    pidsIn: (job) => [...living.values()].filter((member) => member.job === job).map(({ pid }) => pid),
    close: (handle) => open.delete(handle),
  };
  start(process.pid, 0);
  const system = new Windows(() => api);
  async function launch(beforeItIsInTheJob = () => {}) {
    const { mark, onSpawn } = await system.mark({});
    start(AGENT, process.pid);
    beforeItIsInTheJob();
    onSpawn(AGENT);
    const tree = ProcessTree.ofChild(AGENT, mark);
    const look = async () => {
      tree.update(new Census(await system.processes()));
      return true;
    };
    return { tree, look };
  }
  return { system, living, open, start, launch };
}

test("orphans that were never seen end, and a stranger's orphan with the same parent pid does not", async () => {
  const { system, living, open, start, launch } = modelOfWindows();
  const { tree, look } = await launch();
  start(AGENT + 1, AGENT);
  start(AGENT + 2, AGENT + 1);
  for (const pid of [AGENT, AGENT + 1]) living.delete(pid);
  start(AGENT + 1, 0);
  start(AGENT + 3, AGENT + 1);
  living.delete(AGENT + 1);
  expect(await endTree(tree, look, system)).toEqual([]);
  expect([...living.keys()]).toEqual([process.pid, AGENT + 3]);
  system.release(tree.lease.mark);
  expect([...open]).toEqual([]);
});

test("what the agent started before it was in its job joins it, but no child of an earlier bearer of its pid", async () => {
  const { living, start, launch } = modelOfWindows();
  start(AGENT + 3, AGENT);
  const { tree, look } = await launch(() => {
    start(AGENT + 1, AGENT);
    start(AGENT + 2, AGENT + 1);
  });
  for (const pid of [AGENT, AGENT + 1]) living.delete(pid);
  await look();
  expect(tree.pids).toEqual([AGENT + 2]);
});

test("a stranger that gets a member's pid between the look and the signal is spared", async () => {
  const { system, living, start, launch } = modelOfWindows();
  await (await launch()).look();
  start(AGENT, 0);
  system.signal(AGENT, "SIGKILL");
  expect(living.has(AGENT)).toBe(true);
});

test("no agent starts where it could not be ended", async () => {
  const system = new Windows(() => {
    throw new Error("Cannot find module 'koffi'\nRequire stack: ...");
  });
  const message = expect.stringMatching(/^cannot load koffi.*Cannot find module 'koffi'$/);
  await expect(system.mark({})).rejects.toMatchObject({ reason: "spawn_failed", message });
});

test("listeners on both address families", () => {
  const table = (row) => Buffer.from(`01000000${row}`.replaceAll(" ", ""), "hex");
  const address = "00".repeat(20);
  const rows = {
    4: "02000000 7f000001 0bb80000 00000000 00000000 d8100000",
    6: `${address} 0bb80000 ${address} 00000000 02000000 d8100000`,
  };
  for (const version of [4, 6])
    expect(parseListenerTable(table(rows[version]), version)).toEqual([{ pid: 4312, port: 3000 }]);
});
