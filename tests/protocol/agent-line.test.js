import fc from "fast-check";
import { expect, test } from "vitest";
import { AgentLineReader, readAgentLine } from "../../src/protocol/agent-line.js";
import { readHostRequest } from "../../src/protocol/host-frames.js";

const SEEDED = { seed: 20_261_225, numRuns: 500 };
const json = fc.jsonValue({ maxDepth: 3 });
const messages = fc
  .oneof(
    fc.record({ method: fc.string(), params: json }).map((fields) => ["notification", fields]),
    fc.record({ id: fc.integer(), method: fc.string() }).map((fields) => ["request", fields]),
    fc.record({ id: fc.string(), result: json }).map((fields) => ["response", fields]),
  )
  .map(([kind, fields]) => ({ kind, line: JSON.stringify({ jsonrpc: "2.0", ...fields }) }));
const junk = fc.string({ unit: fc.constantFrom(...'{}[]"\\:, a1\r\x1b', '"method"', '"id"', '"result"', "null") });
const withoutNoise = (text) => readAgentLine(text).filter(({ kind }) => kind !== "noise");

test("a frame survives any noise in front of it on its line", () => {
  fc.assert(
    fc.property(junk, fc.array(messages, { minLength: 1, maxLength: 3 }), (noise, frames) => {
      expect(withoutNoise(noise + frames.map(({ line }) => line).join(""))).toMatchObject(frames);
    }),
    SEEDED,
  );
});

test("whatever a line holds, what is called a message is one JSON object on one line", () => {
  fc.assert(
    fc.property(
      fc.oneof(junk, fc.json()),
      fc.oneof(
        junk,
        messages.map(({ line }) => line.replace(",", ",\r")),
      ),
      (a, b) => {
        for (const { line, message } of withoutNoise(a + b)) {
          expect(line).toMatch(/^\{[^\r\n]*\}$/);
          expect(JSON.parse(line)).toEqual(message);
        }
        const request = readHostRequest(a + b);
        expect(typeof request.method === "string" || request.error.code === -32602).toBe(true);
      },
    ),
    SEEDED,
  );
});

test.each([
  ['{"level":30,"msg":"hi"}', ["noise"]],
  ['GET {"method":"GET"}', ["noise"]],
  ['{"id":1}', ["noise"]],
  ['{"id":null,"error":{}}', ["response"]],
  ['\x1b]0;title\x07\x1b[2K{"method":"m"}', ["notification"]],
  ['Loading...{"jsonrpc":"2.0","method":"m"}', ["noise", "notification"]],
  [`{"method":"m","params":${"[".repeat(999)}${"]".repeat(999)}}`, ["notification"]],
  [`{"method":"m","params":${"[".repeat(1000)}${"]".repeat(1000)}}`, ["too_deep"]],
  [`{"method":"m","params":"${"[".repeat(5000)}"}`, ["notification"]],
])("sorts line %#", (line, kinds) => {
  expect(readAgentLine(line).map(({ kind }) => kind)).toEqual(kinds);
});

test("an agent cannot bring its own envelope", () => {
  const [{ line }] = readAgentLine('{"method":"m","\\u005falwithRuntime":{"sequence":7}}');
  expect(line).toBe('{"method":"m"}');
});

test("a reader that remembers the last chunk reads every line as one that does not", () => {
  const inside = fc.oneof(fc.constantFrom("a", "b", "", 'a","x":"a', "\\", "\\u00e9\\n", "\t"), junk);
  const shapes = fc.constantFrom(
    '{"method":"m","params":{"update":{"content":{"type":"text","text":"@"}}}}',
    '{"method":"m","params":{"update":{"content":{"text":"a"},"_meta":{"text":"@"}}}}',
    '{"method":"m","params":{"update":{"content":{"text":"@","text": "a"}}}}',
    '{"method":"m","params":{"update":{"content":{"text": "a","\\"text":"@"}}}}',
    '{"id":1,"method":"m","params":{"update":{"content":{"text":"@"}}}}',
  );
  fc.assert(
    fc.property(shapes, fc.array(inside), (shape, texts) => {
      const reader = new AgentLineReader();
      for (const line of ["a", ...texts].map((text) => shape.replace("@", () => text))) {
        expect(reader.read(line)).toEqual(readAgentLine(line));
      }
    }),
    SEEDED,
  );
});
