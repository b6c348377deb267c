import fc from "fast-check";
import { expect, test } from "vitest";
import { putUsage, usageReport } from "../../src/store/changes/usage.js";
import { atOnce } from "../../src/store/scan.js";
import { openJournal } from "../journal/setup.js";

const DAY_MS = 86_400_000;
const time = fc.tuple(fc.nat(4), fc.constantFrom(0, 1, DAY_MS / 2, DAY_MS - 1)).map(([day, ms]) => day * DAY_MS + ms);
const turn = fc.record({
  at: time,
  sessionId: fc.nat(150).map(String),
  labels: fc.constantFrom({}, { team: "a" }, { team: "b" }),
  engine: fc.constantFrom("x", "y"),
  tokens: fc.option(fc.nat(9)),
  cost: fc.option(fc.nat(9)),
  currency: fc.constantFrom(null, "USD", "EUR"),
  activeSeconds: fc.nat(9),
});
const GROUPS = {
  day: ({ at }) => `1970-01-0${1 + Math.floor(at / DAY_MS)}`,
  engine: ({ engine }) => engine,
  session: ({ sessionId }) => sessionId,
  "label:team": ({ labels }) => labels.team ?? null,
  "label:constructor": () => null,
};

function stored(turns) {
  const { journal } = openJournal();
  journal.commit((transaction) => turns.map((usage, index) => putUsage(transaction, { cursor: index + 1, ...usage })));
  return (query) => atOnce(usageReport(journal, query));
}

test.each([5, 1500])("a report on %i turns is the sum of those in its period, wherever that cuts a day", (numRuns) => {
  const turns = fc.sample(turn, { seed: 1, numRuns });
  const report = stored(turns);
  const check = (one, other, groupBy) => {
    const [since, until] = [Math.min(one, other), Math.max(one, other)];
    const expected = {};
    for (const usage of turns.filter(({ at }) => at >= since && at < until)) {
      const [group, { currency }] = [GROUPS[groupBy](usage), usage];
      expected[[group, currency]] ??= { group, currency, turns: 0, tokens: null, cost: null, activeSeconds: 0 };
      const row = expected[[group, currency]];
      row.turns++;
      for (const figure of ["tokens", "cost", "activeSeconds"])
        if (usage[figure] !== null) row[figure] += usage[figure];
    }
    const rows = report({ since, until, groupBy });
    expect(Object.fromEntries(rows.map((row) => [[row.group, row.currency], row]))).toEqual(expected);
  };
  fc.assert(fc.property(time, time, fc.constantFrom(...Object.keys(GROUPS)), check), { seed: 1, numRuns: 150 });
});

test("sums carry no binary noise, and a bad query lists the choices", () => {
  const [usage] = fc.sample(turn, { seed: 1, numRuns: 1 });
  const report = stored([0.1, 0.2].map((cost) => ({ ...usage, cost, activeSeconds: cost })));
  expect(report({ until: Number.MAX_SAFE_INTEGER })).toMatchObject([
    { group: null, turns: 2, cost: 0.3, activeSeconds: 0.3 },
  ]);
  expect(report({ since: Number.MAX_SAFE_INTEGER })).toEqual([]);
  expect(() => report({ groupBy: "week" })).toThrow("day, engine, session, label:NAME");
  expect(() => report({ since: 2, until: 1 })).toThrow("until must not be before since");
});
