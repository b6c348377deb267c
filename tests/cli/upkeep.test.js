import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.js";
import { Journal } from "../../src/journal/journal.js";
import { META_KEY } from "../../src/journal/keys.js";
import { Entries } from "../../src/store/entries.js";
import { findSession } from "../../src/store/sessions.js";
import { textPrompt } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { waitFor } from "../support/wait.js";
import { journalBytes, json, output, restingSession, storedFrames, storedIds } from "./recorded.js";

const SECRET = "a-title-that-must-not-outlive-its-session";
const titled = (title) => ({ update: { sessionUpdate: "session_info_update", title } });
/** Random, so that it takes its size on disk too. */
const bulk = (bytes) => ({ say: randomBytes(bytes).toString("base64") });
const dataFile = (box) => join(box.data, "data.mdb");

/** Oldest first: `old` (large), `unread`, `new`. */
async function threeSessions() {
  const box = createSandbox();
  const host = await box.runtime();
  await restingSession(host, "old", [titled(SECRET), bulk(200_000)]);
  await restingSession(host, "unread", [{ say: "look" }], { unread: true });
  await restingSession(host, "new", [{ flood: 500 }]);
  return { box, host };
}

describe("prune and compact", () => {
  test("they refuse beside a runtime; without one they take the oldest and leave no trace of it", async () => {
    const { box, host } = await threeSessions();
    const kept = await host.journal("new");
    for (const args of [["prune", "--max-size=100kB"], ["compact"]]) {
      expect(await box.cli(args)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`pid ${host.child.pid}. Stop`),
      });
    }
    expect((await json(box, "prune", "--max-size=100kB", "--dry-run")).sessions).toMatchObject([{ sessionId: "old" }]);
    await host.kill("SIGTERM");
    expect((await json(box, "prune", "--older-than=1h")).sessions).toEqual([]);
    expect(await storedIds(box)).toEqual(["new", "old", "unread"]);

    await output(box, "prune", "--max-size=100kB");
    expect(await storedIds(box)).toEqual(["new", "unread"]);
    writeFileSync(join(box.mkdir("data", "compacting"), "data.mdb"), `what a killed compact left: ${SECRET}`);
    const { bytesBefore, bytesAfter } = await json(box, "compact");
    expect(bytesAfter).toBeLessThan(bytesBefore / 3);
    expect(journalBytes(box).includes(SECRET)).toBe(false);
    expect([readdirSync(box.data).includes("compacting"), statSync(dataFile(box)).mode & 0o777]).toEqual([
      false,
      0o600,
    ]);

    const next = await box.runtime();
    expect(next.eventsOf("ready")[0].journalId).toBe(host.eventsOf("ready")[0].journalId);
    expect(await next.journal("new")).toEqual(kept);
    await restingSession(next, "old", [{ say: "back" }]);
    expect((await storedFrames(box, "old"))[0].sequence).toBeGreaterThan(0);
    expect(await output(box, "verify")).toContain("ok: 3 sessions");
  });

  test("an unread session goes only when asked for, and agents' logs go with their sessions", async () => {
    const { box, host } = await threeSessions();
    await host.kill();
    expect(await json(box, "prune", "--older-than=0s")).toMatchObject({ sessions: { length: 2 }, spared: 1 });
    expect(await json(box, "prune", "--older-than=0s", "--include-unread")).toMatchObject({ bytesLeft: 0 });
    expect(await json(box, "verify")).toEqual({ sessions: 0, frames: 0, damage: [] });
  });

  test("compact names a reader that is in its way", async () => {
    const { box, host } = await threeSessions();
    await host.kill();
    const reader = box.spawn(["frames", "unread", "--follow"]);
    await once(reader.stdout, "readable");
    expect(await box.cli(["compact"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`read by pid ${reader.pid}`),
    });
    reader.kill("SIGKILL");
    await reader.exited;
    await output(box, "compact");
  });

  test("a process that was opening the journal during a compact misleads nobody", async () => {
    const { box, host } = await threeSessions();
    await host.kill();
    // It keeps LMDB's count of commits alive, and an even count would choose the compact file's empty meta page.
    const database = openDatabase(box.data, { noSubdir: false });
    if (database.getStats().lastTxnId % 2 === 1) database.putSync(META_KEY, database.getBinary(META_KEY));
    await database.close();
    const source = `const lmdb = require(${JSON.stringify(createRequire(import.meta.url).resolve("lmdb"))});
      lmdb.open({ path: process.env.ACP_RUNTIME_DATA, overlappingSync: false });
      console.log("open");
      setInterval(() => {}, 1000);`;
    await once(box.spawn([source], { program: "-e" }).stdout, "data");
    await output(box, "compact");
    await restingSession(await box.runtime(), "after", [{ say: "hello" }]);
    expect(await output(box, "verify")).toContain("ok: 4 sessions");
  });

  test("serve --retain prunes by itself, but never what is live, unread or queued", async () => {
    const { box, host } = await threeSessions();
    const queued = await host.startSession("v1", { meta: { sessionId: "queued" } });
    await host.call("deliver", { sessionId: "queued", prompt: textPrompt("later"), mode: "passive" });
    await host.call("stop", queued);
    await host.kill("SIGTERM");
    expect((await box.cli(["serve", "--retain", "soon"])).code).toBe(2);

    const retaining = await box.runtime({ args: ["--retain", "1B", "--retain", "30d"] });
    await retaining.startSession("v1", { meta: { sessionId: "live" } });
    await restingSession(retaining, "last", [{ say: "bye" }]);
    const listed = async () => (await retaining.call("listSessions")).sessions.map((row) => row.sessionId).sort();
    await waitFor(async () => !(await listed()).includes("last"));
    expect(await listed()).toEqual(["live", "queued", "unread"]);
    expect(await output(box, "verify")).toContain("ok");
  });
});

describe("verify", () => {
  async function compacted() {
    const { box, host } = await threeSessions();
    await host.kill("SIGTERM");
    await output(box, "compact");
    return box;
  }

  test("it names the sessions whose frames or state are damaged, and no other", async () => {
    const box = await compacted();
    const journal = Journal.openForWriting(box.data);
    const { log, state } = findSession(journal, "new");
    journal.commit((transaction) => Entries.state.put(transaction, log, { ...state, turnsEnded: 7 }));
    await journal.close();
    expect((await json(box, "sessions")).length).toBe(3);
    const database = openDatabase(box.data, { noSubdir: false });
    const records = Array.from(database.getRange(), ({ value }) => Buffer.from(value));
    await database.close();
    const largeRun = records.find(({ length }) => length > 100_000);
    const damaged = journalBytes(box);
    damaged[damaged.indexOf(largeRun) + 2000] ^= 1;
    writeFileSync(dataFile(box), damaged);

    const { code, stdout } = await box.cli(["verify"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^damaged session old: .* checksum\ndamaged session new: its state counts 7 ended turns, and its frames 1\n$/,
    );
    expect(await box.cli(["search", "look"])).toMatchObject({ code: 1, stdout: expect.stringContaining("unread") });
  });

  test("it survives garbage in the pages of the tree, and a truncated file", async () => {
    const box = await compacted();
    const sound = journalBytes(box);
    const pageBytes = sound.readUInt32LE(48);
    // A compact file ends with its root, and the leaves before that.
    for (const fromEnd of [1, 2]) {
      for (const filler of [0xff, 0x41, 0]) {
        const start = sound.length - fromEnd * pageBytes;
        writeFileSync(dataFile(box), Buffer.from(sound).fill(filler, start + 24, start + pageBytes));
        const { code, stdout, stderr } = await box.cli(["verify"]);
        expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/damaged|not an acp-runtime journal/)]);
      }
    }
    writeFileSync(dataFile(box), sound);
    truncateSync(dataFile(box), sound.length - pageBytes);
    for (const command of ["verify", "doctor"]) {
      const { code, stdout, stderr } = await box.cli([command]);
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("data.mdb is truncated")]);
    }
  });
});

test("doctor says how to mend what it finds, and fails only for what stops the runtime", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const doctor = async (env) => {
    const { code, stdout } = await box.cli(["doctor", "--json"], { env: { PATH: box.home, ...env } });
    return {
      code,
      ...Object.fromEntries(JSON.parse(stdout).map(({ check, status, detail }) => [check, `${status}: ${detail}`])),
    };
  };
  expect(await doctor()).toMatchObject({
    code: 0,
    "engine codex": expect.stringMatching(/^note: .*npm install -g/),
    "engine demo": expect.stringMatching(/^ok/),
    lock: expect.stringContaining(`pid ${host.child.pid}`),
  });
  expect(await doctor({ ACP_RUNTIME_ENGINES: '{"mine":{"command":"nowhere"}}' })).toMatchObject({
    code: 1,
    "engine mine": expect.stringMatching(/^problem/),
  });
  expect(await doctor({ ACP_RUNTIME_ENGINES: "{" })).toMatchObject({
    code: 1,
    engines: expect.stringContaining("ACP_RUNTIME_ENGINES"),
  });
  expect(await doctor({ ACP_RUNTIME_DATA: join(dataFile(box), "x") })).toMatchObject({
    code: 1,
    "data directory": expect.stringContaining("not a directory"),
  });
});
