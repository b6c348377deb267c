import { expect, test } from "vitest";
import { agentError, describeAgentError, messageOf, refusal } from "../../src/protocol/errors.js";
import { rawOutputText } from "../../src/transcript/raw-output.js";

const nested = (depth) => JSON.parse(`${'{"error":'.repeat(depth)}"deep"${"}".repeat(depth)}`);

test.each([
  ["plain\n", "plain\n"],
  [undefined, ""],
  [{}, ""],
  [{ exitCode: 2, stdout: "", stderr: "no such\nfile\n" }, "no such\nfile\nexitCode: 2"],
  [{ stdout: "ok", aggregated_output: "ok", formatted_output: "ok" }, "ok"],
  [{ output: "ok", metadata: { exit: 0 } }, "ok\nmetadata.exit: 0"],
  [
    {
      content: [
        { type: "text", text: "a" },
        { type: "image", mimeType: "image/png", data: "AAAA" },
      ],
    },
    "a\n[image: image/png]",
  ],
  [["a", "a"], "a\na"],
  [{ result: [1, 1, 2, 1] }, "1\n1\n2\n1"],
  [{ content: ["PASS", "FAIL", "PASS"].map((text) => ({ type: "text", text })) }, "PASS\nFAIL\nPASS"],
  [{ stdout: "out\n", stderr: "err\n", aggregated_output: "out\nerr\n" }, "out\nerr"],
  [{ files: ["a", "b"] }, "files: a\nfiles: b"],
  [nested(1000), expect.stringContaining("deep")],
])("raw output %# reads as text", (rawOutput, text) => {
  expect(rawOutputText(rawOutput)).toEqual(text);
});

test.each([
  ["the key", "Internal error: the key"],
  [{ details: "the key" }, "Internal error: the key"],
  [{ details: { error: { message: "the key" } } }, "Internal error: the key"],
  [{ errorKind: "quota" }, 'Internal error: {"errorKind":"quota"}'],
  [{ message: "Internal error" }, "Internal error"],
  [{}, "Internal error"],
  [null, "Internal error"],
  [nested(1000), expect.stringMatching(/^Internal error: .{500}$/)],
])("error data %# gives its cause", (data, text) => {
  const error = { code: -32603, message: "Internal error", data };
  expect([describeAgentError(error), messageOf(agentError(error))]).toEqual([text, text]);
});

test("the runtime's own refusals say it all in their message", () => {
  expect(messageOf(refusal("internal", "it failed", { details: "more" }))).toBe("it failed");
});
