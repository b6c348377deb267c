import { expect, test } from "vitest";
import { changeKey, changeTextKey } from "../../src/journal/keys.js";
import { changesBetween } from "../../src/runstate/changes.js";
import { newSession } from "../../src/runstate/state.js";
import { auditChanges } from "../../src/store/changes/audit.js";
import { changePage } from "../../src/store/changes/read.js";
import { appendChanges, changesOf } from "../../src/store/changes/write.js";
import { openJournal } from "../journal/setup.js";

const DAY_MS = 86_400_000;
const usage = { tokens: 5, cost: 0.5, currency: "USD", activeSeconds: 1 };
const TURN_END = { kind: "turnEnded", by: "agent", output: "private", error: null, engine: "e", usage };
const READ = { kind: "read", by: "host", viewer: "phone" };

const append = ({ journal }, at, ...details) =>
  journal.commit((transaction) =>
    appendChanges(transaction, changesOf({ at, sessionId: "s", labels: { team: "a" } }, details)),
  );
const cursorsOf = ({ journal }, query = {}) => changePage(journal, query).changes.map(({ cursor }) => cursor);

test("changes go after 90 days, with their text; usage and the numbering stay", () => {
  const rig = openJournal();
  append(rig, 0, TURN_END, READ);
  append(rig, 2 * DAY_MS, TURN_END);
  append(rig, 90 * DAY_MS, READ);
  expect(cursorsOf(rig)).toEqual([1, 2, 3, 4]);
  append(rig, 91 * DAY_MS, READ);
  expect([cursorsOf(rig), cursorsOf(rig, { after: 2, kinds: ["turnEnded"] })]).toEqual([[3, 4, 5], [3]]);
  expect(() => cursorsOf(rig, { after: 1 })).toThrow(
    expect.objectContaining({ data: { reason: "cursor_expired", oldestCursor: 3 } }),
  );
  expect(rig.raw.doesExist(changeTextKey("s", 1))).toBe(false);

  append(rig, 1000 * DAY_MS, READ);
  expect(cursorsOf(rig)).toEqual([6]);
  expect([...rig.journal.changes.turnUsage(0, 2 ** 47, 9)].flat()).toEqual(
    [
      [1, 0],
      [3, 2 * DAY_MS],
    ].map(([cursor, at]) => ({ cursor, at, sessionId: "s", labels: { team: "a" }, engine: "e", ...usage })),
  );
});

test("the last 1,000,000 changes are kept, and no more than a few hundred before them", () => {
  const rig = openJournal();
  append(rig, 0, ...Array(2000).fill(READ));
  // Only the ends of the log are looked at, so the middle need not be there.
  rig.journal.commit(({ changes }) => changes.put(1_000_998, 10, { at: 0, ...READ }));
  append(rig, 0, READ);
  expect(rig.journal.changes.bounds()).toEqual({ first: 1000, last: 1_000_999 });
  append(rig, 0, READ);
  expect(rig.journal.changes.bounds().first).toBe(1000);
});

test("a commit that fails leaves no hole", () => {
  const rig = openJournal();
  const failing = (transaction) => {
    appendChanges(transaction, changesOf({ at: 0, sessionId: "s", labels: {} }, [READ]));
    throw new Error("full");
  };
  expect(() => rig.journal.commit(failing)).toThrow("full");
  expect(append(rig, 0, READ)).toMatchObject([{ cursor: 1 }]);
});

test("a damaged change costs its readers that change alone, and holds up no writer", async () => {
  const rig = openJournal();
  append(rig, 0, READ, READ, READ);
  rig.scribbleOver(changeKey(2));
  await rig.reopen();
  expect(changePage(rig.journal, {})).toMatchObject({ changes: [{ cursor: 1 }], cursor: 1 });
  expect(() => cursorsOf(rig, { after: 1 })).toThrow("change 2 cannot be read");
  expect(cursorsOf(rig, { after: 2 })).toEqual([3]);
  expect(() => auditChanges(rig.journal, () => {})).toThrow("change 2 is damaged");
  append(rig, 100 * DAY_MS, READ);
  expect(cursorsOf(rig, { kinds: ["read"] })).toEqual([4]);
});

test("a change that removes a label is stored with the former labels, which readers are not given", () => {
  const rig = openJournal();
  const labelled = (labels) => ({ ...newSession("s", 0), listed: true, labels });
  append(rig, 0, ...changesBetween(labelled({}), labelled({ team: "b" }), "host"));
  append(rig, 0, ...changesBetween(labelled({ team: "b" }), labelled({ team: "a" }), "host"));
  expect([1, 2].map((cursor) => rig.journal.changes.get(cursor).formerLabels)).toEqual([undefined, { team: "b" }]);
  expect(changePage(rig.journal, { after: 1 }).changes[0]).not.toHaveProperty("formerLabels");
});
