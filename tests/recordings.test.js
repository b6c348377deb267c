// Sessions of the real agents, as scripts/record-agents.js recorded them.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CATALOG } from "./agents/harness/catalog.js";
import { AFTER_RESUME, BEFORE_RESUME, RECORDED, recordingOf } from "./fixtures/recordings.js";
import { createSandbox, parseLines, selected, textPrompt } from "./support/index.js";
import { connectSdkClient } from "./support/sdk-client.js";

async function imported(engine) {
  const box = createSandbox();
  const { code, stdout, stderr } = await box.cli(["import", "--json", recordingOf(engine)]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return { box, sessionId: JSON.parse(stdout).sessionId };
}

const message = (role, text) => ({ kind: "message", role, content: textPrompt(text) });
const TURN_END = { kind: "turnEnd", stopReason: "end_turn" };

/** Version 2 agents show a command's output in a terminal, and version 1 agents as content. */
const outputOf = ({ terminalOutput, toolCall }) => (terminalOutput ?? toolCall.content[0].content.text).trim();

describe.each(RECORDED)("the recording of %s", (engine) => {
  test("gives each message and the tool call once, though the resume told them again", async () => {
    const toldAgain = parseLines(readFileSync(recordingOf(engine), "utf8")).filter(({ replay }) => replay);
    expect(toldAgain.some(({ line }) => line.includes(BEFORE_RESUME.say))).toBe(true);

    const { box, sessionId } = await imported(engine);
    const { items } = await (await box.runtime()).call("transcript", { sessionId });
    expect(items).toMatchObject([
      message("user", BEFORE_RESUME.prompt),
      {
        kind: "toolCall",
        toolCall: { title: BEFORE_RESUME.run, kind: "execute", status: "completed" },
        decision: { optionKind: "allow_once", actor: "stdio" },
      },
      message("agent", BEFORE_RESUME.say),
      TURN_END,
      message("user", AFTER_RESUME.prompt),
      message("agent", AFTER_RESUME.say),
      TURN_END,
    ]);
    expect(outputOf(items[1])).toBe(BEFORE_RESUME.output);
  });

  test.each(CATALOG[engine].protocolVersions)("is replayed to an SDK client on version %i", async (version) => {
    const { box, sessionId: recordedId } = await imported(engine);
    const saidWhenAsked = [];
    const child = box.spawn(["replay", recordedId, "--speed", "0"]);
    const client = await connectSdkClient(child, version, box.cwd, ({ params: { options } }) => {
      saidWhenAsked.push(client.text());
      return selected(options.find(({ kind }) => kind === "allow_once").optionId);
    });
    const sessionId = await client.create();
    expect(sessionId).not.toBe(recordedId);

    expect(await client.turn(sessionId)).toMatchObject({ stopReason: "end_turn" });
    expect(client.text()).toBe(BEFORE_RESUME.say);
    expect(client.of("tool_call_update").at(-1)).toMatchObject({ status: "completed" });
    expect(await client.turn(sessionId)).toMatchObject({ stopReason: "end_turn" });
    expect(client.text()).toBe(BEFORE_RESUME.say + AFTER_RESUME.say);
    expect(saidWhenAsked).toEqual([""]);
  });
});
