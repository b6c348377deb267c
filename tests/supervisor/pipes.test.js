import { PassThrough } from "node:stream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { StdinWriter } from "../../src/supervisor/stdin-writer.js";
import { IS_LINUX, waitFor } from "../support/index.js";
import { createSupervisor } from "./harness.js";

describe.runIf(IS_LINUX)("an agent's pipes", () => {
  test.each([
    ["stdout", "exec sleep 99 >&-"],
    ["stdin", "exec sleep 99 <&-"],
  ])("closing %s while it lives is a fault, though nothing is written", async (pipe, script) => {
    const agent = createSupervisor().launch("sh", script);
    await waitFor(() => agent.seen.faults.length > 0);
    expect(agent.seen).toMatchObject({ faults: [`it closed its ${pipe}`], exits: [] });
  });

  test("large writes arrive whole and in order", async () => {
    const agent = createSupervisor().launch("sh", "cat");
    const texts = ["a".repeat(3_000_000), "b", "c".repeat(65_536), "d\n"];
    for (const text of texts) agent.write(text);
    await waitFor(() => agent.seen.stdout.endsWith("\n"));
    expect(agent.seen.stdout === texts.join("")).toBe(true);
  });

  test("a pause holds the agent back, and what is in the pipe at its exit still arrives", async () => {
    const { launch } = createSupervisor();
    const [blocked, brief] = [launch("sh", "head -c 5000000 /dev/zero"), launch("sh", "seq 10000")];
    for (const agent of [blocked, brief]) agent.pause();
    expect((await brief.exit()).stdout.trim().split("\n")).toHaveLength(10_000);
    expect(blocked.seen).toMatchObject({ stdout: "", exits: [] });
    blocked.resume();
    expect((await blocked.exit()).stdout.length).toBe(5_000_000);
  });
});

describe("stdin that is not read", () => {
  function stalledWriter() {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    onTestFinished(() => vi.useRealTimers());
    const problems = [];
    const pipe = new PassThrough();
    const writer = new StdinWriter({ onUnread: (problem) => problems.push(problem) });
    writer.connect(pipe);
    writer.write("x".repeat(1_000_000));
    async function problemsAfter(ms) {
      await new Promise(setImmediate);
      vi.advanceTimersByTime(ms);
      await new Promise(setImmediate);
      return problems;
    }
    return { writer, pipe, problemsAfter };
  }

  test("is a fault after 10 s without progress, however long the whole write takes", async () => {
    const { pipe, problemsAfter } = stalledWriter();
    for (let round = 0; round < 3; round++) {
      expect(await problemsAfter(9000)).toEqual([]);
      pipe.read();
    }
    expect(await problemsAfter(10_000)).toEqual(["it has not read its stdin for 10 s"]);
  });

  test("time in a pause does not count, and the time around it adds up", async () => {
    const { writer, problemsAfter } = stalledWriter();
    await problemsAfter(6000);
    writer.excuse(true);
    expect(await problemsAfter(60_000)).toEqual([]);
    writer.excuse(false);
    expect(await problemsAfter(3000)).toEqual([]);
    expect(await problemsAfter(1000)).toHaveLength(1);
  });

  test("is a fault at once past the limit on waiting bytes", async () => {
    const { writer, problemsAfter } = stalledWriter();
    const largestFrame = "x".repeat(64 * 2 ** 20);
    writer.write(largestFrame);
    expect(await problemsAfter(0)).toEqual([]);
    writer.write(largestFrame);
    expect(await problemsAfter(0)).toEqual([expect.stringContaining("128 MiB")]);
  });
});
