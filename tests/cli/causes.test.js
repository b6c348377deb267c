import { expect, test } from "vitest";
import { createSandbox } from "../support/index.js";
import { output, storedIds } from "./recorded.js";

test.each([1, 2])("an error's cause, raw output and remarks reach a person on version %i", async (protocol) => {
  const box = createSandbox();
  const call = { toolCallId: "t", title: "make", status: "failed", rawOutput: { stderr: "missing zebra.h" } };
  const steps = [
    { update: { sessionUpdate: "notice", severity: "warning", title: "Nearly out of quota" } },
    { update: { sessionUpdate: "compaction_update", compactionId: "c", status: "failed", error: "too long" } },
    { update: { sessionUpdate: "tool_call_update", ...call } },
    { fail: { code: -32603, message: "Internal error", data: { details: "the key has lapsed" } } },
  ];
  box.engines.failing = box.engine({ protocol, on: { "session/prompt": steps } });
  const { stderr, code } = await box.cli(["run", "--engine", "failing", "hello"]);
  expect(code).toBe(1);
  const [id] = await storedIds(box);
  const shown = await Promise.all([output(box, "show", id), output(box, "export", id, "--format", "markdown")]);
  for (const words of ["Nearly out of quota", "Compaction (failed: too long)", "missing zebra.h", "key has lapsed"]) {
    for (const text of [stderr, ...shown]) expect(text).toContain(words);
    if (!words.startsWith("Compaction")) expect(await output(box, "search", words)).toContain(words);
  }
});

test("the table of sessions leaves out those that were never prompted and have no agent", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const { agentId } = await host.startSession("v1", { meta: { sessionId: "abandoned" } });
  await host.call("stop", { agentId });
  await host.startSession("v1", { meta: { sessionId: "waiting" } });
  expect((await output(box, "sessions")).match(/abandoned|waiting/g)).toEqual(["waiting"]);
  expect(await output(box, "sessions", "--all")).toContain("abandoned");
  expect(await storedIds(box)).toEqual(["abandoned", "waiting"]);
});
