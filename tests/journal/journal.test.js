import fc from "fast-check";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.js";
import { Journal } from "../../src/journal/journal.js";
import { runKey } from "../../src/journal/keys.js";
import { createSandbox } from "../support/index.js";

function openJournal() {
  const box = createSandbox();
  const journal = Journal.openForWriting(box.data, { noSync: true });
  box.defer(() => journal.close());
  const create = (name) => {
    const log = journal.allocateLog();
    journal.commit((transaction) => transaction.create(log, name, 0));
    return log;
  };
  return { box, journal, create };
}

const frameAt = (sequence, fields) => ({
  sequence,
  recordedAt: sequence >> 2,
  direction: "in",
  kind: "notification",
  line: `{"n":${sequence}}`,
  replay: false,
  aside: false,
  actor: undefined,
  ...fields,
});

test("any range of frames reads back as it was appended, however the commits fell", () => {
  const { journal, create } = openJournal();
  const fields = fc.record({
    direction: fc.constantFrom("in", "out"),
    kind: fc.constantFrom("notification", "request", "response", "note", "other"),
    line: fc
      .tuple(fc.string({ unit: "grapheme" }), fc.constantFrom(1, 1, 9000))
      .map(([text, times]) => JSON.stringify(text.repeat(times))),
    replay: fc.boolean(),
    aside: fc.boolean(),
    actor: fc.constantFrom(undefined, "stdio", "two\nlines"),
  });
  const commits = fc.array(fc.tuple(fc.array(fields, { maxLength: 5 }), fc.boolean()), { maxLength: 8 });
  fc.assert(
    fc.property(commits, fc.nat(20), fc.nat(40), (batches, from, to) => {
      const [log, all] = [create(), []];
      for (const [batch, pack] of batches) {
        const frames = batch.map((given, index) => frameAt(all.length + index, given));
        journal.commit((transaction) => transaction.append(log, frames, pack));
        all.push(...frames);
      }
      expect([...journal.frames(log, from, to)]).toEqual(all.slice(from, to));
    }),
    { seed: 20_261_225, numRuns: 60 },
  );
});

test("names of any length and content stay apart", () => {
  const { journal, create } = openJournal();
  const names = ["a", "a\0", "a\0b", "\ud800", "\ud801", "x".repeat(5000), `${"x".repeat(5000)}y`];
  const logs = names.map(create);
  expect(names.map((name) => journal.logNamed(name))).toEqual(logs);
});

test("a commit that throws writes nothing", () => {
  const { journal, create } = openJournal();
  const log = create("s");
  const failing = (transaction) => {
    transaction.append(log, [frameAt(0)], false);
    transaction.append(log, [frameAt(2)], false);
  };
  expect(() => journal.commit(failing)).toThrow("does not continue");
  expect(journal.head(log).nextSequence).toBe(0);
});

test("a damaged record is an error to read, and does not stop the log from being written", () => {
  const { box, journal, create } = openJournal();
  const log = create("s");
  journal.commit((transaction) => transaction.append(log, [frameAt(0)], false));
  const raw = openDatabase(box.data, { noSubdir: false, noSync: true });
  box.defer(() => raw.close());
  raw.putSync(runKey(log, 0), Buffer.from("scribbled over"));
  journal.commit((transaction) => transaction.append(log, [frameAt(1)], true));
  expect(() => [...journal.frames(log)]).toThrow("fails its checksum");
  expect([...journal.frames(log, 1)]).toEqual([frameAt(1)]);
});
