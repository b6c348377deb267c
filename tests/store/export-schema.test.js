import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { MAX_NUMBER } from "../../src/journal/keys.js";
import { FRAME_KINDS } from "../../src/protocol/frame.js";
import { PORTABLE_FIELDS } from "../../src/store/archive/format.js";
import { badField } from "../../src/store/archive/validate.js";
import { parseLines } from "../support/frames.js";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const schema = JSON.parse(read("../../schema/export.json"));
const records = parseLines(read("../fixtures/data/formats/export-1.jsonl"));
const [, session, frame] = records;
const withState = (fields) => ({ ...session, session: { ...session.session, ...fields } });

test("the published schema accepts every line of an export in format 1", () => {
  const validate = new Ajv2020({ allowUnionTypes: true }).compile(schema);
  expect(records.filter((record) => !validate(record))).toEqual([]);
  expect(validate({ type: "other", check: 0 })).toBe(false);
});

test("the schema agrees with the code on a session's fields, the kinds of frame and the largest number", () => {
  const { $defs } = schema;
  expect($defs.session.properties.session.required).toEqual(PORTABLE_FIELDS);
  expect($defs.frame.properties.kind.enum).toEqual(FRAME_KINDS);
  expect($defs.Count.exclusiveMaximum).toBe(MAX_NUMBER);
});

test.each([
  ["session.cwd", withState({ cwd: 1, title: undefined })],
  ["session.labels", withState({ labels: { "a/b": 1 } })],
  ["session.totals.tokens", withState({ totals: null })],
  ["session.sessionId", { ...session, session: undefined }],
  ["agent", { ...session, agent: {} }],
  ["line", { ...frame, line: "[]", replay: false }],
  ["kind", { ...frame, kind: "odd", line: "[]" }],
  [undefined, { ...frame, extra: 1 }],
])("the first bad field is %s", (field, record) => {
  expect(badField(record)).toBe(field);
});
