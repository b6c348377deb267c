// The demo agent alone, with no runtime in between.
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { createSandbox, failureOf, selected, waitFor } from "../support/index.js";
import { connectSdkClient } from "../support/sdk-client.js";

const DEMO_AGENT = fileURLToPath(new URL("../../dist/demo-agent.js", import.meta.url));

function connect(box, version, onPermission = () => selected("allow")) {
  const child = box.spawn([], { program: DEMO_AGENT, env: { ACP_DEMO_STATE: join(box.dir, "state") } });
  return connectSdkClient(child, version, box.cwd, onPermission);
}

describe.each([1, 2])("on version %i", (version) => {
  test("streams, lists the directory once allowed, and reports a title and usage", async () => {
    const box = createSandbox();
    writeFileSync(join(box.cwd, "notes.txt"), "");
    const demo = await connect(box, version);
    const { stopReason, usage } = await demo.turn(await demo.create());

    expect(stopReason).toBe("end_turn");
    expect(demo.of("agent_message_chunk").length).toBeGreaterThan(10);
    expect(demo.text()).toMatch(/^You said "hello".*has 1 entry\.$/);
    expect(demo.of("tool_call_update").at(-1)).toMatchObject({
      status: "completed",
      content: [{ content: { text: "notes.txt" } }],
    });
    expect(demo.of("session_info_update")).toMatchObject([{ title: "hello" }]);
    expect(usage.totalTokens).toBeGreaterThan(0);
    expect(demo.of("usage_update")).toMatchObject([{ used: usage.totalTokens }]);
  });

  test("shows no file when rejected", async () => {
    const box = createSandbox();
    writeFileSync(join(box.cwd, "notes.txt"), "");
    const demo = await connect(box, version, () => selected("reject"));
    expect(await demo.turn(await demo.create())).toMatchObject({ stopReason: "end_turn" });
    expect(demo.of("tool_call_update").at(-1).status).toBe("failed");
    expect(JSON.stringify(demo.updates)).not.toContain("notes.txt");
  });

  test("is cancelled straight after the prompt, and with a permission that nobody answers", async () => {
    let asked = false;
    const demo = await connect(createSandbox(), version, () => {
      asked = true;
      return new Promise(() => {});
    });
    const sessionId = await demo.create();
    for (const moment of [() => true, () => asked]) {
      const turn = demo.turn(sessionId);
      await waitFor(moment);
      await demo.agent.notify("session/cancel", { sessionId });
      expect(await turn).toMatchObject({ stopReason: "cancelled" });
    }
  });

  test("replays and goes on after a kill", async () => {
    const box = createSandbox();
    const first = await connect(box, version);
    const sessionId = await first.create();
    await first.turn(sessionId, "before");
    first.child.kill("SIGKILL");

    const second = await connect(box, version);
    await second.load(sessionId);
    expect([second.text("user"), second.text()]).toEqual(["before", first.text()]);
    expect(await second.turn(sessionId, "after")).toMatchObject({ stopReason: "end_turn" });
    expect((await second.agent.request("session/list", {})).sessions).toEqual([
      { sessionId, cwd: box.cwd, title: "before" },
    ]);
  });
});

test("knows no session that is missing, damaged or named like a path", async () => {
  const box = createSandbox();
  const damaged = crypto.randomUUID();
  writeFileSync(join(box.mkdir("state"), `${damaged}.json`), "{");
  writeFileSync(join(box.dir, "outside.json"), JSON.stringify({ entries: [] }));
  const demo = await connect(box, 1);
  for (const sessionId of [crypto.randomUUID(), damaged, "../outside"]) {
    expect(await failureOf(demo.load(sessionId))).toMatchObject({ code: -32002 });
  }
});

test("keeps its state private and bounded, and ends with its stdin", async () => {
  const box = createSandbox();
  const demo = await connect(box, 1);
  for (let count = 0; count < 105; count++) await demo.create();
  const sessionId = await demo.create();
  await demo.turn(sessionId, "long ".repeat(100_000));

  const state = join(box.dir, "state");
  const file = statSync(join(state, `${sessionId}.json`));
  expect(readdirSync(state)).toHaveLength(100);
  expect(file.size).toBeLessThan(10_000);
  expect([statSync(state).mode & 0o777, file.mode & 0o777]).toEqual([0o700, 0o600]);
  demo.child.stdin.end();
  expect(await demo.child.exited).toMatchObject({ code: 0 });
});
