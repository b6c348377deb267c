import fc from "fast-check";
import { expect, test } from "vitest";
import { AgentLineReader, readAgentLine } from "../../src/protocol/agent-line.js";
import { readHostRequest } from "../../src/protocol/host-frames.js";
import { framesOf } from "../../src/protocol/span.js";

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

test("a reader that gathers chunks gives the same frames as one that does not, and their whole text", () => {
  const inside = fc.oneof(fc.constantFrom("a", "b", "", 'a","x":"a', "\\", "\\u00e9\\n", "\\ud83d", "\t"), junk);
  const update = (fields, more = "") =>
    `{"method":"session/update","params":{${more}"update":{"sessionUpdate":"agent_message_chunk",${fields}}}}`;
  const shapes = fc.constantFrom(
    update('"content":{"type":"text","text":"@"}'),
    update('"content":{"text":"a"},"_meta":{"text":"@"}'),
    update('"content":{"text":"@","text": "a"}'),
    update('"content":{"text": "a","\\"text":"@"}'),
    update('"content":{"text":"@"}').replace("{", '{"id":1,'),
  );
  const textOf = (outputs) => outputs.map(({ message }) => message?.params.update.content.text ?? "").join("");
  const linesOf = (outputs) => outputs.flatMap(framesOf).map(({ kind, line }) => [kind, line]);
  let gathered = 0;
  fc.assert(
    fc.property(shapes, fc.array(inside), (shape, texts) => {
      const lines = ["a", ...texts].map((text) => shape.replace("@", () => text));
      const outputs = read(lines);
      expect(linesOf(outputs)).toEqual(linesOf(lines.flatMap(readAgentLine)));
      expect(textOf(outputs)).toBe(textOf(lines.flatMap(readAgentLine)));
      gathered += outputs.filter(({ series }) => series).length;
    }),
    SEEDED,
  );
  expect(gathered).toBeGreaterThan(0);
});

test.each([
  ["patches", '"update":{"sessionUpdate":"tool_call_update"'],
  ["chunks with a secret", '"mcpServers":[{"env":{"KEY":"secret"}}],"update":{"sessionUpdate":"agent_message_chunk"'],
])("%s are never gathered", (_, start) => {
  const line = `{"method":"session/update","params":{${start},"content":{"text":"a"}}}}`;
  expect(read([line, line, line])).toEqual([line, line, line].flatMap(readAgentLine));
});

function read(lines) {
  const outputs = [];
  const reader = new AgentLineReader((output) => outputs.push(output));
  for (const line of lines) reader.read(line);
  reader.flush();
  return outputs;
}
