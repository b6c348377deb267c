import fc from "fast-check";
import { expect, test } from "vitest";
import { LineSplitter } from "../../src/protocol/lines.js";
import { ContentLengthSplitter } from "../../src/server/content-length.js";

const SEEDED = { seed: 20_261_225, numRuns: 300 };
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const line = fc.string({ unit: "binary", maxLength: 30 }).map((text) => `<${text.replace(/\n/g, "")}>`);

function pushInPieces(splitter, text, sizes) {
  const bytes = Buffer.from(text);
  for (let [start, index] = [0, 0]; start < bytes.length; start += sizes[index++ % sizes.length]) {
    splitter.push(bytes.subarray(start, start + sizes[index % sizes.length]));
  }
  splitter.end();
}

function split(text, sizes, limit = 1000) {
  const found = [];
  const handlers = { onLine: (whole) => found.push(whole), onOverflow: () => found.push("too long") };
  pushInPieces(new LineSplitter(handlers, limit), text, sizes);
  return found;
}

test("lines come out whole wherever the bytes are cut, whatever ends them", () => {
  const ended = fc.tuple(line, fc.constantFrom("\n", "\r\n", "\n\n", "\r\n \r\n"));
  fc.assert(
    fc.property(fc.array(ended), cuts, fc.boolean(), (lines, sizes, hasMark) => {
      const text = (hasMark ? "\uFEFF" : "") + lines.flat().join("");
      expect(split(text, sizes)).toEqual(lines.map(([whole]) => whole));
    }),
    SEEDED,
  );
});

test("a line past the limit is reported once, and costs no other", () => {
  fc.assert(
    fc.property(fc.array(line), cuts, (lines, sizes) => {
      const expected = lines.map((whole) => (Buffer.byteLength(whole) > 16 ? "too long" : whole));
      expect(split(lines.join("\n"), sizes, 16)).toEqual(expected);
    }),
    SEEDED,
  );
});

test("Content-Length frames come out whole wherever the bytes are cut, also after a bad header", () => {
  fc.assert(
    fc.property(fc.array(fc.option(line)), cuts, (bodies, sizes) => {
      const found = [];
      const splitter = new ContentLengthSplitter({
        onFrame: (text) => found.push(text),
        onUnreadable: () => found.push(null),
      });
      const framed = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\nContent-Type: x\r\n\r\n${body}`;
      pushInPieces(splitter, bodies.map((body) => (body === null ? "Nonsense\r\n\r\n" : framed(body))).join(""), sizes);
      expect(found).toEqual(bodies);
    }),
    SEEDED,
  );
});
