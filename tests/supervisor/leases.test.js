import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Linux } from "../../src/supervisor/system/linux.js";
import { createSandbox, IS_LINUX, isRunning } from "../support/index.js";
import { createSupervisor } from "./harness.js";

/** Whether a process still runs when the first agent starts, given the lease file that `describeIt` makes for it. */
async function survivesSweep(describeIt) {
  const box = createSandbox();
  const child = spawn("sleep", ["99"], { detached: true });
  box.defer(() => child.kill());
  const system = new Linux();
  const table = await system.processes("all");
  const stored = { bootId: system.bootId(), trees: [{ rootPid: child.pid, members: [table.get(child.pid)] }] };
  const leaseFile = join(box.dir, "leases.json");
  writeFileSync(leaseFile, describeIt(stored, table.get(process.pid)));
  const agent = createSupervisor({ box, leaseFile }).launch("sh", "true");
  await agent.spawned;
  const survives = isRunning(child.pid);
  await agent.exit();
  expect(existsSync(leaseFile)).toBe(false);
  return survives;
}

const withMembers = (stored, members) => JSON.stringify({ ...stored, trees: [{ ...stored.trees[0], members }] });

describe.runIf(IS_LINUX)("the sweep", () => {
  test("ends a leased process before any agent starts, though a longer line once followed", async () => {
    expect(await survivesSweep((stored) => `${JSON.stringify(stored)}\n}]}]}\n`)).toBe(false);
  });

  test.each([
    ["another start time", (stored) => withMembers(stored, [{ pid: stored.trees[0].rootPid, startTime: 1 }])],
    ["no start time", (stored) => withMembers(stored, [{ pid: stored.trees[0].rootPid }, null])],
    ["another boot", (stored) => JSON.stringify({ ...stored, bootId: "earlier" })],
    ["a holder that lives", (stored, holder) => JSON.stringify({ ...stored, holder })],
    ["its end cut off", (stored) => JSON.stringify(stored).slice(0, -5)],
  ])("spares the process of a lease with %s", async (_, describeIt) => {
    expect(await survivesSweep(describeIt)).toBe(true);
  });
});
