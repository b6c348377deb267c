import { expect, test } from "vitest";
import { BATCH_RANGE } from "../../src/journal/keys.js";
import { JournalReader } from "../../src/journal/reader.js";
import { framesOf } from "../../src/protocol/span.js";
import { Random } from "../support/random.js";
import { frameAt, openJournal } from "./setup.js";

function batchKeys({ raw }) {
  raw.resetReadTxn();
  return Array.from(raw.getKeys(BATCH_RANGE), (key) => Buffer.from(key));
}

const append = ({ journal }, log, sequence) =>
  journal.commit((transaction) => transaction.append(log, [frameAt(sequence)], false));

function randomSpan(random, sequence) {
  const series = { before: '{"t":"', after: '"}', texts: ["a", "", String(sequence)] };
  return random.weighted([
    [20, () => frameAt(sequence)],
    [5, () => frameAt(sequence, { series, line: undefined })],
    [1, () => frameAt(sequence, { line: JSON.stringify("x".repeat(random.pick([9000, 140_000]))) })],
  ])();
}

test.each([1, 2, 3])("seed %i: logs read the same through failed commits, deletions and crashes", async (seed) => {
  const [rig, random] = [openJournal(), new Random(seed)];
  const logs = Array.from({ length: 12 }, (_, index) => ({ log: rig.create(`s${index}`), frames: [], next: 0 }));
  const reader = JournalReader.open(rig.box.data);
  rig.box.defer(() => reader.close());
  const check = ({ log, frames, next }) => {
    reader.refresh();
    for (const journal of [rig.journal, reader]) {
      expect(journal.head(log).nextSequence).toBe(next);
      expect(Array.from(journal.frames(log), ({ line }) => line).join()).toBe(frames.map(({ line }) => line).join());
    }
  };
  let mostBatches = 0;
  for (let commit = 0; commit < 1200; commit++) {
    // The later logs are written rarely, and so hold on to old batches.
    const writes = logs
      .filter((_, index) => random.chance(0.6 ** index))
      .map((own) => [own, randomSpan(random, own.next)]);
    const cleared = random.chance(0.02) ? random.pick(logs) : undefined;
    const work = (transaction) => {
      for (const [{ log }, span] of writes) transaction.append(log, [span], random.chance(0.01));
      if (cleared) transaction.clear(cleared.log);
    };
    if (random.chance(0.02)) {
      const failing = (transaction) => work(transaction) ?? transaction.append(logs[0].log, [frameAt(-1)], false);
      expect(() => rig.journal.commit(failing)).toThrow("does not continue");
    }
    rig.journal.commit(work);
    for (const [own, span] of writes) {
      own.frames.push(...framesOf(span));
      own.next = own.frames.at(-1).sequence + 1;
    }
    if (cleared) cleared.frames = [];
    if (random.chance(0.01)) await rig.reopen();
    if (random.chance(0.1)) check(random.pick(logs));
    mostBatches = Math.max(mostBatches, batchKeys(rig).length);
  }
  expect(mostBatches).toBeGreaterThan(200);
  expect(mostBatches).toBeLessThan(300);
  rig.journal.pack();
  expect(batchKeys(rig)).toEqual([]);
  logs.forEach(check);
});

test("a new log does not inherit the frames that a dropped one left in a batch", async () => {
  const rig = openJournal();
  const [kept, dropped] = [rig.create("kept"), rig.create()];
  for (const log of [kept, dropped]) append(rig, log, 0);
  rig.journal.commit((transaction) => transaction.drop(dropped));
  await rig.reopen();
  const log = rig.create("new");
  await rig.reopen();
  expect([...rig.journal.frames(log)]).toEqual([]);
});

test("a damaged batch is reported, costs its own frames only, and no sequence moves", async () => {
  const rig = openJournal();
  const log = rig.create("s");
  for (const sequence of [0, 1, 2]) append(rig, log, sequence);
  rig.scribbleOver(batchKeys(rig)[1]);
  await rig.reopen();
  expect(() => rig.journal.checkBatches()).toThrow("fails its checksum");
  append(rig, log, 3);
  for (const _ of ["as a tail", "packed"]) {
    expect(() => [...rig.journal.frames(log)]).toThrow("frame 1 of log 1 is missing");
    expect([...rig.journal.frames(log, 0, 1), ...rig.journal.frames(log, 2)]).toEqual([0, 2, 3].map((n) => frameAt(n)));
    rig.journal.pack();
  }
});
