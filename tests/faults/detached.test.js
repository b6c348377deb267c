import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox, IS_LINUX, isRunning, waitFor, waitUntilGone, watchdogOf } from "../support/index.js";
import { commandOf } from "../support/processes.js";
import { BIN } from "../support/sandbox.js";

/** Once told to go, leaves a process with no parent, session, environment or descriptor of the agent's. */
const detaching = (name) => ({
  command: "sh",
  args: [
    "-c",
    `until [ -e ${name}.go ]; do sleep 0.02; done
    pid=$(setsid sh -c 'env -i sleep 98.7 <&- >&- 2>&- & echo $!'); echo $pid > ${name}.new; mv ${name}.new ${name}.pid
    exec cat`,
  ],
});

/** Has the agent detach a process, and gives its pid. */
async function detach(box, name) {
  writeFileSync(join(box.cwd, `${name}.go`), "");
  const file = join(box.cwd, `${name}.pid`);
  await waitFor(() => existsSync(file));
  const pid = Number(readFileSync(file, "utf8"));
  box.defer(() => commandOf(pid).includes("98.7") && process.kill(pid, "SIGKILL"));
  return pid;
}

/** The runtime is left suspended, so that it has seen nothing of the detaching. */
async function detachedUnseen() {
  const box = createSandbox();
  Object.assign(box.engines, { a: detaching("a"), b: detaching("b") });
  const host = await box.runtime();
  for (const name of ["a", "b"]) await host.call("start", { agentId: name, launch: { engine: name } });
  const watchdog = await watchdogOf(host.child.pid);
  await host.call("ping");
  host.child.kill("SIGSTOP");
  return { box, host, watchdog, pids: [await detach(box, "a"), await detach(box, "b")] };
}

describe.runIf(IS_LINUX)("a process that detaches unseen", () => {
  test("ends with its own agent, and not with another", async () => {
    const { host, pids } = await detachedUnseen();
    host.child.kill("SIGCONT");
    await host.call("stop", { agentId: "a" });
    expect(pids.map(isRunning)).toEqual([false, true]);
  });

  test("is ended by the watchdog", async () => {
    const { host, watchdog, pids } = await detachedUnseen();
    await host.kill();
    await waitUntilGone(watchdog);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("is ended by the next runtime, if the watchdog was killed too", async () => {
    const { box, host, watchdog, pids } = await detachedUnseen();
    process.kill(watchdog, "SIGKILL");
    await host.kill();
    await (await box.runtime()).call("start", { agentId: "next", launch: { engine: "v1" } });
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("is left alone by a runtime that the same agent has started", async () => {
    const box = createSandbox();
    const socket = join(box.dir, "inner.sock");
    const serve = `"$NODE" "$BIN" serve --data inner --listen unix://${socket} >/dev/null 2>&1 &`;
    const env = { NODE: process.execPath, BIN, ACP_RUNTIME_ENGINES: JSON.stringify({ b: detaching("b") }) };
    box.engines.a = { command: "sh", args: ["-c", `${serve} ${detaching("a").args[1]}`], env };
    const outer = await box.runtime();
    await outer.call("start", { agentId: "a", launch: { engine: "a" } });
    await waitFor(() => existsSync(socket));
    const inner = await box.connect(socket);
    await inner.call("start", { agentId: "b", launch: { engine: "b" } });
    const pids = [await detach(box, "a"), await detach(box, "b")];
    await inner.call("stop", { agentId: "b" });
    expect(pids.map(isRunning)).toEqual([true, false]);
    expect(await outer.call("agents")).toHaveLength(1);
  });
});
