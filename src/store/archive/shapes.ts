// The checks catch accidents. These keep a file that another program wrote from putting nonsense in the journal.
import { MAX_NUMBER } from "../../journal/keys.js";
import { FRAME_KINDS } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject, isObject, tryParse } from "../../protocol/json.js";
import { isTooDeep } from "../../protocol/scan.js";
import { newSession } from "../../runstate/state.js";
import type { PortableState } from "./format.js";

type Test = (value: unknown) => boolean;
interface Shape {
  [field: string]: Test | Shape;
}

const text: Test = (value) => typeof value === "string";
const number: Test = (value) => typeof value === "number";
const count: Test = (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) < MAX_NUMBER;
const oneOf =
  (...allowed: unknown[]): Test =>
  (value) =>
    allowed.includes(value);
const orNull =
  (test: Test): Test =>
  (value) =>
    value === null || test(value);
const frameText: Test = (line) =>
  typeof line === "string" && !line.includes("\n") && !isTooDeep(line) && isObject(tryParse(line));
const all = (model: object, test: Test): Shape => Object.fromEntries(Object.keys(model).map((key) => [key, test]));

const blank = newSession("", 0);
const SPAN = { firstSequence: count, nextSequence: count };

const STATE: Record<keyof PortableState, Test | Shape> = {
  sessionId: (value) => text(value) && value !== "",
  createdAt: count,
  engine: text,
  cwd: text,
  title: text,
  labels: (value) => isObject(value) && Object.values(value).every(text),
  parentSessionId: orNull(text),
  continues: orNull(text),
  continuedBy: orNull(text),
  base: orNull(count),
  state: oneOf("idle", "requires_action", "done"),
  interruption: orNull(text),
  version: count,
  since: count,
  reusableDraft: oneOf(true, false),
  executionId: orNull(text),
  executionRole: orNull(text),
  turnsEnded: count,
  versionAtTurnEnd: count,
  lastStopReason: orNull(text),
  totals: { ...all(blank.totals, orNull(number)), currency: orNull(text), activeMs: number },
  metrics: all(blank.metrics, count),
};

const SHAPES = new Map<unknown, Shape>([
  [
    "session",
    {
      ...SPAN,
      session: STATE,
      offers: { commands: Array.isArray, configOptions: Array.isArray, modes: orNull(isObject) },
      agent: orNull((agent) => text(asObject(agent).agentId) && orNull(isObject)(asObject(agent).abilities)),
    },
  ],
  ["agent", { ...SPAN, agentId: text, engine: text, startedAt: count }],
  [
    "frame",
    {
      sequence: count,
      recordedAt: count,
      kind: oneOf(...FRAME_KINDS),
      direction: oneOf("in", "out"),
      line: frameText,
      replay: oneOf(true, undefined),
      aside: oneOf(true, undefined),
      actor: (value) => value === undefined || text(value),
    },
  ],
]);

function firstMisfit(value: JsonObject, shape: Shape): string | undefined {
  for (const field in shape) {
    const test = shape[field] as Test | Shape;
    if (typeof test === "function") {
      if (!test(value[field])) return field;
      continue;
    }
    const inner = firstMisfit(asObject(value[field]), test);
    if (inner !== undefined) return `${field}.${inner}`;
  }
  return undefined;
}

/** The first field of a record that is missing or wrong. */
export const badField = (record: JsonObject): string | undefined => firstMisfit(record, SHAPES.get(record.type) ?? {});
