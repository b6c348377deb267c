import { describe, expect, test } from "vitest";
import { IS_LINUX } from "../support/index.js";
import { createSupervisor } from "./harness.js";

describe.runIf(IS_LINUX)("an agent's death", () => {
  test("is told after all that it wrote, though it is paused and a child holds the pipe", async () => {
    const agent = createSupervisor().launch("sh", "sleep 99 & head -c 150000 /dev/zero; echo end");
    agent.pause();
    await agent.exit();
    expect(agent.seen.deaths.map((text) => [text.length, text.slice(-4)])).toEqual([[150_004, "end\n"]]);
  });

  test.each([
    ["SIGTERM", `trap "echo bye; exit" TERM; echo $$; while :; do sleep 0.05; done`],
    ["the end of stdin", `trap "" TERM; echo $$; read line; echo bye`],
  ])("is told before its child answers %s", async (_, script) => {
    const agent = createSupervisor().launch("sh", `sh -c '${script}'; :`);
    const [child] = await agent.numbers(1);
    process.kill(await agent.spawned, "SIGKILL");
    expect(await agent.exit()).toMatchObject({ stdout: `${child}\nbye\n` });
    expect(agent.seen.deaths).toEqual([`${child}\n`]);
  });

  test("is not told of one that was stopped", async () => {
    const agent = createSupervisor().launch("sh", "echo 1; cat");
    await agent.numbers(1);
    agent.stop();
    await agent.exit();
    expect(agent.seen.deaths).toEqual([]);
  });
});
