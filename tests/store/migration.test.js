// journal-1-busy was written by the release of format 1, which was then killed. Its session `failed` ended in an
// error, `held` has a paused delivery from the owner `stdio:left`, and `asking` waits for an approval in its second turn.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Journal } from "../../src/journal/journal.js";
import { JournalReader } from "../../src/journal/reader.js";
import { journalBytes, json, output } from "../cli/recorded.js";
import { createSandbox } from "../support/index.js";
import { onSmallDisk } from "../support/small-disk.js";

const FIXTURE = gunzipSync(readFileSync(new URL("../fixtures/data/formats/journal-1-busy.mdb.gz", import.meta.url)));
const ATTENTION = { asking: "interrupted", held: "held", failed: "failed" };

function withFixture(box = createSandbox(), bytes = FIXTURE) {
  mkdirSync(box.data, { recursive: true });
  writeFileSync(join(box.data, "data.mdb"), bytes);
  return box;
}

async function read(box) {
  const journal = JournalReader.open(box.data);
  const linesOf = (sessionId) => Array.from(journal.frames(journal.logNamed(sessionId)), ({ line }) => line);
  const found = {
    format: journal.formatVersion,
    journalId: journal.journalId,
    lines: Object.keys(ATTENTION).map(linesOf),
  };
  await journal.close();
  return found;
}

async function expectMigrated(box, original) {
  const host = await box.runtime();
  for (const [sessionId, attention] of Object.entries(ATTENTION)) {
    expect((await host.call("listSessions", { attention })).sessions).toMatchObject([{ sessionId }]);
  }
  const { format, journalId, lines } = await read(box);
  expect([format, journalId]).toEqual([2, original.journalId]);
  expect(lines.map((own, index) => own.slice(0, original.lines[index].length))).toEqual(original.lines);
  expect(await json(box, "verify")).toMatchObject({ sessions: 3, damage: [] });
  const { sessions } = await host.call("listSessions");
  expect(Object.fromEntries(sessions.map(({ sessionId, firstPrompt }) => [sessionId, firstPrompt]))).toEqual({
    asking: '#steps [{"usage":{"cost":2}}]',
    held: null,
    failed: '#steps [{"fail":{}}]',
  });
  return host;
}

test("readers give attention for format 1, and migrate nothing", async () => {
  const box = withFixture();
  const rows = await json(box, "sessions");
  expect(Object.fromEntries(rows.map(({ sessionId, attention }) => [sessionId, attention]))).toEqual(ATTENTION);
  expect(await json(box, "verify")).toMatchObject({ damage: [] });
  await output(box, "export", "asking");
  expect(journalBytes(box).equals(FIXTURE)).toBe(true);
});

test("the first writer migrates it; the change log has only what happens from then on", async () => {
  const box = withFixture();
  const host = await expectMigrated(box, await read(box));
  expect((await host.call("changes")).changes).toMatchObject([
    { cursor: 1, kind: "sessionUpdated", sessionId: "asking", fields: ["agent"] },
    { kind: "turnEnded", turn: 2, stopReason: "interrupted", usage: { cost: 0 } },
    { kind: "stateChanged", attention: "interrupted" },
  ]);
  const { sessionId } = await host.call("recover", { sessionId: "held", handoff: true });
  await host.call("pause", { sessionId, paused: false });
  const { changes } = await host.call("changes", { kinds: ["turnStarted"] });
  expect(changes).toMatchObject([{ deliveryId: "waiting", by: "stdio:left" }]);
});

test("a migration that is killed at any record leaves a journal that opens whole", async () => {
  const box = withFixture();
  const original = await read(box);
  // Each record that is read or written has its checksum computed.
  const hook = join(box.dir, "kill.cjs");
  writeFileSync(
    hook,
    `const zlib = require("node:zlib"), { crc32 } = zlib;
    let left = Number(process.env.CHECKSUMS);
    zlib.crc32 = (...args) => (--left < 0 && process.kill(process.pid, "SIGKILL"), crc32(...args));`,
  );
  let [kills, found] = [0, original];
  for (; found.format === 1; kills++) {
    const env = { NODE_OPTIONS: `--require ${hook}`, CHECKSUMS: String(2 * kills) };
    expect(await box.cli(["serve"], { env })).toMatchObject({ signal: "SIGKILL" });
    found = await read(box);
    expect(found.lines).toEqual(original.lines);
  }
  expect(kills).toBeGreaterThan(15);
  await expectMigrated(box, original);
});

test("a migration that meets a full disk says so, and succeeds once there is room", async (context) => {
  const { box, fill, free } = onSmallDisk(context);
  withFixture(box);
  // The lock's files are there in any directory that has been used. This layer migrates nothing.
  await Journal.openForWriting(box.data).close();
  const original = await read(box);
  fill();
  const { code, stderr } = await box.cli(["serve"]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/cannot migrate .* from format 1 to 2: .*left as it is.*free some space/s),
  ]);
  expect(await read(box)).toEqual(original);
  free();
  await expectMigrated(box, original);
});

test("one damaged session does not stop the others from being migrated", async () => {
  const bytes = Buffer.from(FIXTURE);
  const start = '{"sessionId":"failed","listed":true';
  for (let at = bytes.indexOf(start); at !== -1; at = bytes.indexOf(start, at + 1)) bytes[at + start.length + 3] ^= 1;
  const box = withFixture(createSandbox(), bytes);
  const host = await box.runtime();
  expect((await host.call("listSessions", { attention: "held" })).sessions).toMatchObject([{ sessionId: "held" }]);
  await expect(host.call("getSession", { sessionId: "failed" })).rejects.toMatchObject({
    data: { reason: "journal_damaged" },
  });
});
