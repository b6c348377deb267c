import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT_NAME, FORMAT_VERSION, openDatabase } from "../../src/journal/database.js";
import { BATCH_RANGE, META_KEY } from "../../src/journal/keys.js";
import { encodeJson } from "../../src/journal/records.js";
import { createSandbox, waitFor } from "../support/index.js";

async function put(box, key, value) {
  const database = openDatabase(box.data, { noSubdir: false });
  database.putSync(key, value);
  await database.close();
}

const truncatedTo = (bytesLeft) => async (box, file) => {
  const host = await box.runtime();
  await host.prompt(await host.startSession(), { flood: 2000 });
  await host.kill("SIGTERM");
  truncateSync(file, bytesLeft(statSync(file).size));
};

const NEWER = { format: FORMAT_NAME, version: FORMAT_VERSION + 1, journalId: "later" };

test.each([
  ["cut to a quarter", truncatedTo((size) => Math.floor(size / 4)), /truncated.*backup/],
  ["cut within its header", truncatedTo(() => 100), /truncated.*backup/],
  [
    "some other file",
    (_, file) => writeFileSync(file, "my notes\n".repeat(5000)),
    /not an acp-runtime journal.*--data/,
  ],
  [
    "another program's database",
    (box) => put(box, Buffer.from("a"), Buffer.from("b")),
    /not an acp-runtime journal.*--data/,
  ],
  ["of a newer format", (box) => put(box, META_KEY, encodeJson(META_KEY, NEWER)), /newer.*Upgrade/],
])("a journal that is %s is named with the way out, and left as it is", async (_, prepare, message) => {
  const box = createSandbox();
  const file = join(box.mkdir("data"), "data.mdb");
  await prepare(box, file);
  const before = readFileSync(file);
  const outcome = await box.cli(["serve"]);
  expect(outcome).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
  expect(outcome.stderr).toContain(file);
  expect(outcome.stderr).not.toMatch(/^\s+at /m);
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("damage to the last commit before a crash is told by verify and at the next start", async () => {
  const box = createSandbox();
  const crashed = await box.runtime();
  const session = await crashed.startSession();
  crashed.prompt(session, { say: "may I?" }, { permission: {} });
  await crashed.event("acpAgentRequest");
  await crashed.kill();
  const database = openDatabase(box.data, { noSubdir: false });
  const lastBatch = [...database.getKeys(BATCH_RANGE)].at(-1);
  await database.close();
  await put(box, lastBatch, Buffer.from("scribbled over"));

  expect(await box.cli(["verify"])).toMatchObject({ code: 1, stdout: expect.stringContaining("checksum") });
  const host = await box.runtime();
  await waitFor(() => host.stderr.includes("recent commit are damaged"));
  expect(await host.call("runStates")).not.toContainEqual(expect.objectContaining({ state: "running" }));
});

test("a data directory that is a file is named", async () => {
  const box = createSandbox();
  writeFileSync(box.data, "mine");
  expect(await box.cli(["serve"])).toMatchObject({ code: 1, stderr: expect.stringContaining(box.data) });
  expect(readFileSync(box.data, "utf8")).toBe("mine");
});
