// The macOS samples are written after those tools' documented formats, not captured on that system.
import { spawn, spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { endAbandonedTrees } from "../../src/supervisor/end-tree.js";
import { Monitor } from "../../src/supervisor/monitor.js";
import { toolRunner } from "../../src/supervisor/system/index.js";
import { parseStat } from "../../src/supervisor/system/linux.js";
import { parseListeners } from "../../src/supervisor/system/linux-ports.js";
import { macOs, parseLsof, parsePs } from "../../src/supervisor/system/macos.js";
import { ProcessTree } from "../../src/supervisor/tree.js";
import { isRunning } from "../support/index.js";

test("Linux: a name may hold anything, and a zombie with threads left still lives", () => {
  const stat = (state, threads) =>
    `42 (a) Z 1 (b\n) ${state} 7 8 9 0 -1 4194304 80 0 0 0 1 2 3 4 20 0 ${threads} 0 5555 2723840 300 18446744073709551615\n`;
  const info = { pid: 42, parentPid: 7, leaderPid: 9, startTime: 5555, cpuMs: 100, residentBytes: 300 * 4096 };
  expect([stat("S", 1), stat("Z", 2), stat("Z", 1)].map((text) => parseStat(text, 4096))).toEqual([
    info,
    info,
    undefined,
  ]);
});

test("Linux: listeners on both address families", () => {
  const listeners =
    parseListeners(`  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 111 1 0 100 0 0 10 0
   1: 0100007F:1F90 0100007F:D431 01 00000000:00000000 00:00000000 00000000     0        0 222 1 0 20 4 30 10 -1
   0: 00000000000000000000000001000000:0BB8 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 333 1`);
  expect(Object.fromEntries(listeners)).toEqual({ "socket:[111]": 8080, "socket:[333]": 3000 });
});

test("macOS: ps and lsof", () => {
  const processes = parsePs(`  501     1   501 Ss    13456  72:03.25 Tue Mar  4 09:05:01 2025
  502   501   501 Z         0   0:00.00 Tue Mar  4 09:05:02 2025
`);
  const startTime = Date.UTC(2025, 2, 4, 9, 5, 1);
  expect(processes).toEqual([
    { pid: 501, parentPid: 1, leaderPid: 501, startTime, cpuMs: 4_323_250, residentBytes: 13_456 * 1024 },
  ]);
  const ports = parseLsof("p501\nf21\nn*:3000\nf22\nn[::1]:9229\np777\nf5\nn127.0.0.1:80\n");
  expect(Object.fromEntries(ports)).toEqual({ 501: [3000, 9229], 777: [80] });
});

const hasPs = process.platform !== "win32" && !spawnSync("ps").error;

test.runIf(hasPs)("macOS: its way ends a real process through this system's ps", async () => {
  const child = spawn("sleep", ["99"]);
  onTestFinished(() => child.kill());
  const system = macOs(toolRunner([]));
  const info = (await system.processes("all")).get(child.pid);
  expect(info.parentPid).toBe(process.pid);
  expect(await endAbandonedTrees([{ rootPid: 0, members: [info], leaderPids: [] }], system)).toEqual([]);
  expect(isRunning(child.pid)).toBe(false);
});

test("macOS: a ps that prints nothing does not mean that every process has ended", async () => {
  await expect(macOs(async () => "").processes("all")).rejects.toThrow("did not list the processes");
});

test("macOS: a quiet agent costs few starts of ps and lsof, and traffic brings the looks back", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const row = (pid, parentPid) => `${pid} ${parentPid} ${pid} S 1 0:00.00 Tue Mar 4 09:05:01 2025\n`;
  const run = vi.fn(async (tool) => (tool === "ps" ? row(process.pid, 1) + row(process.pid + 1, process.pid) : ""));
  const monitor = new Monitor(macOs(run), { guard() {} }, { store: () => true }, console);
  async function toolsStartedIn(seconds) {
    run.mockClear();
    for (let second = 0; second < seconds; second++) await vi.advanceTimersByTimeAsync(1000);
    return run.mock.calls.map(([tool]) => tool);
  }
  const tree = ProcessTree.ofChild(process.pid + 1);
  monitor.add(tree, () => {});
  await toolsStartedIn(600);
  const whileQuiet = await toolsStartedIn(600);
  expect(whileQuiet).toContain("lsof");
  expect(whileQuiet.length).toBeLessThanOrEqual(30);
  monitor.noteTraffic();
  expect(await toolsStartedIn(1)).toContain("ps");
  expect(await toolsStartedIn(6)).toContain("lsof");
  monitor.remove(tree);
  expect(await toolsStartedIn(600)).toEqual([]);
});
