import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test, vi } from "vitest";
import { Journal } from "../../src/journal/journal.js";
import { readTranscript } from "../../src/store/transcript.js";
import { TranscriptFold } from "../../src/transcript/index.js";
import {
  answers,
  asks,
  inbound,
  load,
  note,
  numbered,
  outbound,
  prompt,
  replayed,
  says,
  stored,
  text,
  tool,
  turnEnded,
  update,
  userSays,
} from "../support/recording.js";

// With limits this small, a short session crosses each of them many times.
vi.mock("../../src/transcript/limits.js", () => ({ REACH_FRAMES: 10, MAX_COMPARED_FRAMES: 60 }));

const directory = mkdtempSync(join(tmpdir(), "acp-paging-"));
const journal = Journal.openForWriting(directory, { noSync: true });
afterAll(async () => {
  await journal.close();
  rmSync(directory, { recursive: true });
});

function record(frames, runFrames) {
  const log = journal.allocateLog();
  journal.commit((transaction) => {
    transaction.create(log, undefined, 0, frames[0]?.sequence);
    for (let next = 0; next < frames.length; next += runFrames) {
      transaction.append(log, frames.slice(next, next + runFrames).map(stored), true);
    }
  });
  return log;
}

const word = fc.constantFrom("a", "b", "c", "dd", "e f");
const id = fc.constantFrom("1", "2", "3", "4", 'o"dd');
const maybeId = fc.option(id, { nil: undefined });
const requestId = fc.nat(2);
const status = fc.constantFrom("pending", "in_progress", "completed", null, undefined);
const from = (make, ...parts) => fc.tuple(...parts).map((values) => make(...values));

const told = fc.oneof(
  from(says, word, maybeId),
  from(userSays, word, maybeId),
  from(
    (kind, messageId, value) => update(kind, { messageId, content: [text(value)] }),
    fc.constantFrom("agent_message", "user_message"),
    id,
    word,
  ),
  from((toolCallId, title) => update("tool_call", { toolCallId, title }), id, word),
  from((call, title, status) => tool(call, { title, status }), id, fc.option(word, { nil: undefined }), status),
  from((call, terminalId) => tool(call, { content: [{ type: "terminal", terminalId }] }), id, word),
  from((terminalId, value) => update("terminal_output_chunk", { terminalId, data: btoa(value) }), word, word),
  from((planId, content) => update("plan_update", { plan: { planId, entries: [{ content }] } }), maybeId, word),
  from((title) => update("notice", { title }), word),
  from((compactionId, status) => update("compaction_update", { compactionId, status }), id, status),
  from((messageId, value) => update("session_message_chunk", { messageId, content: text(value) }), id, word),
  from((planId) => update("plan_removed", { planId }), id),
);
const step = fc.oneof(
  { weight: 8, arbitrary: told },
  { weight: 2, arbitrary: from((count) => Array(count).fill(update("usage_update")), fc.nat(14)) },
  from(prompt, requestId, word),
  fc.constant(update("state_update", { state: "running" })),
  from(
    (id, value) => outbound({ id, method: "_session/steering", params: { prompt: [text(value)] } }),
    requestId,
    word,
  ),
  from((id, messageId) => inbound({ id, result: { messageId } }), requestId, maybeId),
  from((request, toolCallId) => asks(request, { toolCall: { toolCallId } }), requestId, maybeId),
  from(answers, requestId, fc.constant("allow")),
  from((sequence) => note("requestClosed", { sequence, cause: "abandoned" }), fc.nat(100)),
  from(turnEnded, fc.constantFrom("end_turn", "cancelled", "interrupted")),
  from((frames) => [load(9), ...replayed(...frames)], fc.array(told, { maxLength: 15 })),
);

test("paging backward gives exactly the items of the whole fold", () => {
  const session = fc.array(step, { maxLength: 120, size: "max" });
  const property = fc.property(
    session,
    fc.integer({ min: 1, max: 6 }),
    fc.constantFrom(0, 500),
    (steps, limit, first) => {
      const frames = numbered(steps, first);
      const whole = new TranscriptFold();
      for (const frame of JSON.parse(JSON.stringify(frames))) whole.push(frame);
      const log = record(frames, 25);
      const items = [];
      for (let page = readTranscript(journal, log, { limit }); page.items.length > 0; ) {
        items.unshift(...page.items);
        page = readTranscript(journal, log, { limit, before: items[0].sequence });
      }
      expect(items).toEqual(whole.items);
      expect(readTranscript(journal, log).items).toEqual(whole.items);
    },
  );
  fc.assert(property, { seed: Number(process.env.SEED ?? 6), numRuns: Number(process.env.RUNS ?? 150) });
});

const work = (index) => [
  tool(`t${index}`, { title: "Run", kind: "read" }),
  says("a", `m${index}`),
  says("b", `m${index}`),
];
const many = (make) => Array.from({ length: 2000 }, (_, index) => make(index)).flat();

test.each([
  ["many turns", many((index) => [prompt(index, "go"), ...work(index), turnEnded()])],
  ["one giant turn", [prompt(0, "go"), ...many(work)]],
  ["a session just loaded", [...many(work), load(1), ...replayed(says("ab"), says("ab"))]],
])("the last page of %s reads only the end of the log", (_, steps) => {
  const log = record(numbered(steps), 50);
  const reads = vi.spyOn(journal, "runAt");
  expect(readTranscript(journal, log, { limit: 5 })).toMatchObject({
    items: { length: 5 },
    lastSequence: steps.length - 1,
  });
  expect(Math.min(...reads.mock.calls.map(([, sequence]) => sequence))).toBeGreaterThan(steps.length - 100);
  reads.mockRestore();
});
