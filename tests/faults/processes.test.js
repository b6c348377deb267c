import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  childrenOf,
  createSandbox,
  IS_LINUX,
  isRunning,
  notesOf,
  openFilesOf,
  processesIn,
  statusOf,
  waitFor,
  waitUntilGone,
  watchdogOf,
} from "../support/index.js";

/** A runtime in the middle of a turn, whose agent has a child in its own group and one in the agent's. */
async function treeInTurn({ stubborn }) {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  const gate = box.gate();
  const children = [true, false].map((ownGroup) => ({
    child: { name: `own ${ownGroup}`, ownGroup, ignoreSignals: stubborn },
  }));
  host.prompt(session, ...(stubborn ? [{ ignoreSignals: true }, { ignoreCancel: true }] : []), ...children, gate.step);
  await gate.reached();
  const pids = processesIn(box.cwd).filter((pid) => pid !== host.child.pid);
  expect(pids).toHaveLength(3);
  return { box, host, session, pids, watchdog: await watchdogOf(host.child.pid) };
}

describe.runIf(IS_LINUX)("nothing is left behind", () => {
  test("by stop, not even the watchdog", async () => {
    const { host, session, pids, watchdog } = await treeInTurn({ stubborn: true });
    await host.call("stop", session);
    expect(pids.filter(isRunning)).toEqual([]);
    expect(host.eventsOf("exit")).toMatchObject([{ signal: "SIGKILL" }]);
    await waitUntilGone(watchdog);
    expect(childrenOf(host.child.pid)).toEqual([]);
  });

  test.each([
    ["shutdown", (host) => host.call("shutdown")],
    ["the end of stdin", (host) => host.child.stdin.end()],
    ["SIGTERM", (host) => host.child.kill("SIGTERM")],
    ["SIGINT", (host) => host.child.kill("SIGINT")],
    ["a host that vanishes", (host) => host.child.stdio.map((pipe) => pipe.destroy())],
  ])("by %s, and the turn is interrupted", async (_, end) => {
    const { box, host, session, pids, watchdog } = await treeInTurn({ stubborn: false });
    end(host);
    expect(await host.child.exited).toEqual({ code: 0, signal: null });
    expect([...pids, watchdog].filter(isRunning)).toEqual([]);
    const next = await box.runtime();
    expect(await next.runState(session.sessionId)).toMatchObject({ interruption: "runtime restarted" });
    expect(notesOf(await next.journal(session.sessionId), "turnEnded")).toMatchObject([{ stopReason: "interrupted" }]);
  });

  test.each([true, false])("by SIGKILL, with no restart (stubborn: %s)", async (stubborn) => {
    const { box, host, watchdog } = await treeInTurn({ stubborn });
    await host.kill();
    await waitUntilGone(watchdog);
    expect(processesIn(box.cwd)).toEqual([]);
  });

  test("by SIGKILL, of a command that the runtime never saw, whose agent exits with its stdin", async () => {
    const box = createSandbox();
    const script = "until [ -e go ]; do sleep 0.02; done; setsid sleep 99 & exec cat";
    box.engines.quick = { command: "sh", args: ["-c", script] };
    const host = await box.runtime();
    await host.call("start", { agentId: "a", launch: { engine: "quick" } });
    const watchdog = await watchdogOf(host.child.pid);
    const [{ pid }] = await host.call("agents");
    host.child.kill("SIGSTOP");
    box.mkdir("project", "go");
    await waitFor(() => childrenOf(pid).some((child) => statusOf(child, "NSsid") === child));
    await host.kill();
    await waitUntilGone(watchdog);
    expect(processesIn(box.cwd)).toEqual([]);
  });

  test("by SIGKILL after the watchdog was killed and replaced", async () => {
    const { host, pids, watchdog } = await treeInTurn({ stubborn: false });
    process.kill(watchdog, "SIGKILL");
    await waitUntilGone(watchdog);
    const replacement = await watchdogOf(host.child.pid);
    await host.call("ping");
    await host.kill();
    await waitUntilGone(replacement, ...pids);
  });

  test("by SIGKILL to runtime and watchdog together, once the next runtime starts an agent", async () => {
    const { box, host, pids, watchdog } = await treeInTurn({ stubborn: true });
    await host.call("agents");
    host.child.kill("SIGSTOP");
    process.kill(watchdog, "SIGKILL");
    await host.kill();
    expect(pids.filter(isRunning)).toEqual(pids);
    await (await box.runtime()).call("start", { agentId: "next", launch: { engine: "v1" } });
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("when the parent named by ACP_RUNTIME_PARENT_PID is gone", async () => {
    const box = createSandbox();
    const parent = box.spawn(["setInterval(() => {}, 1000)"], { program: "-e" });
    const host = await box.runtime({ env: { ACP_RUNTIME_PARENT_PID: String(parent.pid) } });
    await host.startSession();
    parent.kill("SIGKILL");
    expect(await host.child.exited).toMatchObject({ code: 0 });
    expect(processesIn(box.cwd)).toEqual([]);
  });
});

describe.runIf(IS_LINUX)("others are left alone", () => {
  test("a runtime on a copy of a live data directory does not end the original's agents", async () => {
    const { box, pids } = await treeInTurn({ stubborn: false });
    const copy = join(box.dir, "copy");
    cpSync(box.data, copy, { recursive: true });
    await (await box.runtime({ args: ["--data", copy] })).startSession();
    expect(pids.filter(isRunning)).toEqual(pids);
  });

  test("a second runtime on the directory names the first, and ends nothing", async () => {
    const { box, host, pids } = await treeInTurn({ stubborn: false });
    expect(await box.cli(["serve"])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(`pid ${host.child.pid}`),
    });
    expect(pids.filter(isRunning)).toEqual(pids);
  });

  test("no child holds a descriptor into the data directory", async () => {
    const { box, pids, watchdog } = await treeInTurn({ stubborn: false });
    expect([...pids, watchdog].flatMap(openFilesOf).filter((path) => path.startsWith(box.data))).toEqual([]);
  });
});
