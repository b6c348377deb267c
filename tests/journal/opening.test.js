import { once } from "node:events";
import { expect, test } from "vitest";
import { Journal } from "../../src/journal/journal.js";
import { JOURNAL_WIDE } from "../../src/journal/keys.js";
import { createSandbox } from "../support/index.js";

const KIND = 200;
const RACE_MS = 4000;

test("readers that open the journal never undo a commit", async () => {
  const box = createSandbox();
  // Quick commits are the likeliest to land within a reader's open.
  const journal = Journal.openForWriting(box.data, { noSync: true });
  box.defer(() => journal.close());
  const source = `import { openJournal } from ${JSON.stringify(new URL("../../dist/journal.js", import.meta.url))};
    console.log("ready");
    for (const end = Date.now() + ${RACE_MS}; Date.now() < end; ) await openJournal().close();`;
  const reader = box.spawn(["-e", source], { program: "--input-type=module" });
  await once(reader.stdout, "data");

  let lost = 0;
  for (let count = 0; reader.exitCode === null; count++) {
    journal.commit((transaction) => {
      if ((journal.entry(JOURNAL_WIDE, KIND) ?? 0) !== count) lost++;
      transaction.put(JOURNAL_WIDE, KIND, undefined, count + 1);
    });
    await new Promise(setImmediate);
  }
  expect({ lost, exitCode: reader.exitCode }).toEqual({ lost: 0, exitCode: 0 });
});
