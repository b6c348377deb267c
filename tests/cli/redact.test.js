import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../src/store/archive/redact/redactor.js";
import { recordingOf } from "../fixtures/recordings.js";
import { acpViolation } from "../support/acp-schema.js";
import { chunksOf, messageOf, notesOf, parseLines, selected, updatesOf } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { numbered, prompt, says, stored, text, tool, turnEnded, update } from "../support/recording.js";
import { connectSdkClient } from "../support/sdk-client.js";
import { json, output, saved } from "./recorded.js";

const SECRET = 'C:\\Users\\zoë "q"=1';
const RULE = ["--redact", `${SECRET}=HOME`];
const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const framesOf = (exported) => parseLines(exported).filter(({ type }) => type === "frame");
const terminalText = (frames) =>
  Buffer.concat(updatesOf(frames, "terminal_output_chunk").map(({ data }) => Buffer.from(data, "base64"))).toString();

function redacted(rules, frames) {
  const redactor = new Redactor(Object.entries(rules).map(([text, replacement]) => ({ text, replacement })));
  const read = () => numbered(frames).map(stored);
  return [...redactor.frames(read)];
}

async function importAndVerify(box, exported, name = "copy") {
  const data = ["--data", join(box.dir, name)];
  const { sessionId } = await json(box, "import", saved(box, exported), ...data);
  await output(box, "verify", ...data);
  return { sessionId, data };
}

test("a text is replaced wherever it is, whole or split, in both formats", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession("v2", { meta: { sessionId: `of ${SECRET}` } });
  const [start, end] = [SECRET.slice(0, 10), SECRET.slice(10)];
  const bytes = Buffer.from(SECRET);
  const step = (sessionUpdate, fields) => ({ update: { sessionUpdate, ...fields } });
  const content = (value) => ({ type: "content", content: text(value) });
  const escaped = JSON.stringify(says(SECRET, "escaped").message).replace("zoë", "\\u007ao\\u00eb");
  await host.prompt(
    session,
    step("session_info_update", { title: `In ${SECRET}` }),
    { say: `<${start}` },
    step("agent_thought_chunk", { messageId: "thought", content: text(start) }),
    step("tool_call_update", { toolCallId: "a", title: "List", rawInput: { [SECRET]: JSON.stringify([SECRET]) } }),
    step("tool_call_content_chunk", { toolCallId: "a", content: content(start) }),
    step("tool_call_update", { toolCallId: "b", title: "Run", content: [{ type: "terminal", terminalId: "t" }] }),
    step("terminal_output_chunk", { terminalId: "t", data: base64(bytes.subarray(0, 12)) }),
    { say: `${end}>` },
    step("agent_thought_chunk", { messageId: "thought", content: text(end) }),
    step("tool_call_content_chunk", { toolCallId: "a", content: content(end) }),
    step("terminal_output_chunk", { terminalId: "t", data: base64(bytes.subarray(12)) }),
    { stdout: `${escaped}\n` },
  );
  await host.call("stop", { agentId: session.agentId });
  // The scripted agent's prompt spells out the halves.
  const withoutPrompts = (all) => all.replace(/^.*#steps.*$/gm, "");

  const { stdout, stderr } = await box.cli(["export", "of ", ...RULE, "--redact", "never-said"]);
  expect(withoutPrompts(stdout)).not.toMatch(/Users|oë|u00eb/);
  expect(stderr).toMatch(
    /^acp-runtime: --redact #1: \d+ replacements.*\nacp-runtime: warning: --redact #2 replaced nothing/,
  );
  expect(stderr).not.toMatch(/Users|never/);
  const frames = framesOf(stdout);
  expect(chunksOf(frames)).toEqual(["<HOME", ">", "HOME"]);
  expect(terminalText(frames)).toBe("HOME");
  expect(updatesOf(frames, "tool_call_update")[0].rawInput).toEqual({ HOME: '["HOME"]' });
  expect((await importAndVerify(box, stdout)).sessionId).toBe("of HOME");

  const markdown = await output(box, "export", "of ", "--format", "markdown", ...RULE);
  expect(withoutPrompts(markdown)).not.toMatch(/Users|oë/);
  expect(markdown).toMatch(/^# In HOME\n[\s\S]*\\<HOME>/);
});

test("a turn's output keeps no part of a text, and Markdown finds one with a colour inside", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession("v1");
  const anonymous = (value) => ({ update: { sessionUpdate: "agent_message_chunk", content: text(value) } });
  const call = { update: { sessionUpdate: "tool_call", toolCallId: "a", title: "Run" } };
  await host.prompt(session, { say: `${"-".repeat(496)}hunter2` });
  await host.prompt(session, anonymous("hun"), call, anonymous("ter2 is it"));
  await host.prompt(session, { say: "a hunt" });
  const exported = await output(box, "export", session.sessionId, "--redact", "hunter2");
  const outputs = notesOf(framesOf(exported), "turnEnded").map((note) => note.output);
  expect(outputs).toEqual(["-".repeat(496), " is it", "a hunt"]);

  await host.prompt(session, { say: "(hunt\u001b[1mer2)" });
  const markdown = await output(box, "export", session.sessionId, "--format", "markdown", "--redact", "hunter2");
  expect(markdown).toContain("([redacted])");
  expect(markdown).not.toContain("hunter2");
  expect(markdown).toMatch(/^> \[redacted\]\n\n\*\*Tool[^>]*> {2}is it$/m);
});

test.each([
  ["claude", 2],
  ["gemini", 1],
])("texts that are also the protocol's leave the recording of %s valid", async (engine, version) => {
  const box = createSandbox();
  const { sessionId } = await json(box, "import", recordingOf(engine));
  const texts = ["session", "id", "text", "e", "t", "_", "/", ".", '"', "\\", "{", ..."0123456789"];
  const original = framesOf(await output(box, "export", sessionId));
  const exported = await output(box, "export", sessionId, ...texts.flatMap((text) => ["--redact", `${text}=X`]));
  const violates = (frame) => frame.kind !== "response" && acpViolation(version, messageOf(frame)) !== undefined;
  expect(framesOf(exported).map(violates)).toEqual(original.map(violates));

  const copy = await importAndVerify(box, exported);
  const outline = ({ items }) =>
    items
      .filter(({ kind }) => kind !== "message")
      .map((item) => [item.toolCall?.status, item.stopReason, item.decision?.optionKind]);
  expect(outline(await json(box, "show", copy.sessionId, ...copy.data))).toEqual(
    outline(await json(box, "show", sessionId)),
  );
  const child = box.spawn(["replay", saved(box, exported), "--speed", "0"]);
  const client = await connectSdkClient(child, version, box.cwd, ({ params }) => selected(params.options[0].optionId));
  expect(await client.turn(await client.create())).toMatchObject({ stopReason: "end_turn" });
  expect(client.text()).toBe("ThX answXr is in answXrXXxXX");
});

test("a text that is empty or given twice is misuse", async () => {
  const box = createSandbox();
  for (const values of [[""], ["=new"], ["a=b", "a"]]) {
    const result = await box.cli(["export", "any", ...values.flatMap((value) => ["--redact", value])]);
    expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("--redact #") });
  }
});

test("base64 is searched where it holds text, and what has no match stays byte for byte", () => {
  const picture = { type: "image", mimeType: "image/png", data: base64([0x89, ...Buffer.from("key")]) };
  const resource = (value) => ({ type: "resource", resource: { uri: "file:///a", blob: base64(value) } });
  const message = (...content) => update("agent_message", { messageId: "m", content });
  const [frame] = redacted({ key: "X", [picture.data.slice(0, 2)]: "Y" }, [message(picture, resource("a key"))]);
  expect(messageOf(frame)).toEqual(message(picture, resource("a X")).message);

  const line = (value) => `{"id": 12345678901234567890, "result":{"a":"${value}","a":"\\u0041"}}`;
  const [edited] = new Redactor([{ text: "key", replacement: "X" }]).frames(() => [{ sequence: 0, line: line("key") }]);
  expect(edited.line).toBe(line("X"));
});

test("a message ends with its turn, and ids stay apart", () => {
  const frames = [
    prompt(1, "go"),
    says("a k"),
    turnEnded(),
    prompt(2, "go"),
    says("ey"),
    tool("c1"),
    tool("c2"),
    tool("c1"),
  ];
  const result = redacted({ key: "X", 1: "X", 2: "X" }, frames);
  expect(chunksOf(result)).toEqual(["a k", "ey"]);
  const ids = updatesOf(result, "tool_call_update").map(({ toolCallId }) => toolCallId);
  expect(ids).toEqual(["cX", expect.stringMatching(/^cX~\d+$/), "cX"]);
});

test("any split of a text into chunks is redacted, and the rest is unchanged", () => {
  const rules = { aab: "1", "ab😀": "2", aabab: "3", "😀😀": "" };
  const redactor = new Redactor(Object.entries(rules).map(([text, replacement]) => ({ text, replacement })));
  const whole = fc.string({ unit: fc.constantFrom("a", "a", "b", "ab", "😀", " "), maxLength: 20, size: "max" });
  const cuts = fc.array(fc.nat(30), { maxLength: 15, size: "max" });
  const split = (value, places) =>
    [0, ...places.toSorted((a, b) => a - b)].map((from, index, all) => value.slice(from, all[index + 1]));
  fc.assert(
    fc.property(whole, cuts, (value, places) => {
      const printed = split(Buffer.from(value), places);
      const frames = split(value, places).flatMap((piece, index) => [
        says(piece, "m"),
        update("agent_thought_chunk", { messageId: "m", content: text("a") }),
        update("terminal_output_chunk", { terminalId: "t", data: base64(printed[index]) }),
      ]);
      const result = [...redactor.frames(() => numbered(frames).map(stored))];
      const expected = value.replace(/aabab|ab😀|😀😀|aab/g, (found) => rules[found]);
      expect([chunksOf(result).join(""), terminalText(result)]).toEqual([expected, expected]);
      expect(updatesOf(result, "agent_thought_chunk").map(({ content }) => content.text)).toEqual(
        printed.map(() => "a"),
      );
    }),
    { seed: 20_261_226, numRuns: 500 },
  );
});
