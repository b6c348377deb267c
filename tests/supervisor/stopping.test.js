import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { IS_LINUX, isRunning, waitFor } from "../support/index.js";
import { createSupervisor } from "./harness.js";

describe.runIf(IS_LINUX)("ending a tree", () => {
  test("an agent that ends with its stdin gets no signal, and reads all that was written first", async () => {
    const agent = createSupervisor().launch("sh", "cat; echo saved");
    agent.write("one\n");
    agent.write("two\n");
    agent.stop();
    agent.stop();
    expect(await agent.exit()).toMatchObject({ code: 0, signal: null, stdout: "one\ntwo\nsaved\n" });
    agent.write("too late\n");
    expect(agent.seen).toMatchObject({ faults: [], exits: [{ code: 0 }] });
  });

  test("SIGTERM comes once, and what the agent starts in order to clean up may finish", async () => {
    const agent = createSupervisor().launch(
      "sh",
      "trap 'sleep 0.2 && echo saved; exit 7' TERM; echo 1; sleep 99 & wait",
    );
    await agent.numbers(1);
    agent.stop();
    expect(await agent.exit()).toMatchObject({ code: 7, stdout: "1\nsaved\n" });
  });

  test("stubborn descendants end wherever they are, and a bystander does not", async () => {
    const { box, launch } = createSupervisor();
    const agent = launch(
      "sh",
      `trap '' TERM
      sleep 99 & echo $!
      (sleep 99 & echo $!)
      setsid sh -c 'echo $$; (sleep 99 & echo $!); setsid sleep 99 & echo $!; wait' &
      sleep 99`,
    );
    const bystander = spawn("sleep", ["99"]);
    box.defer(() => bystander.kill());
    const pids = await agent.numbers(5);
    agent.stop();
    expect(await agent.exit()).toMatchObject({ code: null, signal: "SIGKILL" });
    expect(pids.filter(isRunning)).toEqual([]);
    expect(isRunning(bystander.pid)).toBe(true);
  });

  test("an agent that exits at once takes along the child that holds its pipes", async () => {
    const { launch } = createSupervisor();
    // Many times, so that the exit also falls in the middle of a look.
    for (let round = 0; round < 25; round++) {
      const agent = launch("sh", "sleep 99 & echo $!; echo oops >&2; exit 3");
      const exit = await agent.exit();
      expect(exit).toMatchObject({ code: 3, stderr: "oops\n" });
      expect(isRunning(Number(exit.stdout))).toBe(false);
      expect(agent.seen.faults).toEqual([]);
    }
  });

  test("a child in its own session, once seen, ends when its agent is killed", async () => {
    const { launch, leaseFile } = createSupervisor();
    const agent = launch("sh", "setsid sleep 99 & echo $!; wait");
    const [child] = await agent.numbers(1);
    await waitFor(() => readFileSync(leaseFile, "utf8").includes(`"pid":${child},`));
    process.kill(await agent.spawned, "SIGKILL");
    expect(await agent.exit()).toMatchObject({ signal: "SIGKILL" });
    expect([isRunning(child), existsSync(leaseFile)]).toEqual([false, false]);
  });

  test("the exit is reported though a process that is out of reach holds the pipes", async () => {
    const { box, launch } = createSupervisor();
    // It sheds its mark, and as a rule is too quick to be seen.
    const daemonizer = launch("sh", "ulimit -m unlimited; setsid sh -c 'setsid sleep 99 & echo $!'; echo last");
    const [daemon] = await daemonizer.numbers(1);
    box.defer(() => isRunning(daemon) && process.kill(daemon));
    expect(await daemonizer.exit()).toMatchObject({ code: 0, stdout: `${daemon}\nlast\n` });
  });

  test("an agent that keeps forking leaves nothing", async () => {
    const agent = createSupervisor().launch("sh", "trap '' TERM; while :; do sleep 99 & echo $!; sleep 0.03; done");
    await agent.numbers(2);
    agent.stop();
    const { stdout } = await agent.exit();
    expect(stdout.trim().split("\n").map(Number).filter(isRunning)).toEqual([]);
  });

  test("a suspended agent ends too", async () => {
    const agent = createSupervisor().launch("sh", "echo 1; kill -STOP $$; sleep 99");
    await agent.numbers(1);
    agent.stop();
    expect((await agent.exit()).signal).toMatch(/SIGTERM|SIGKILL/);
  });
});
