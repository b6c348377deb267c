import { statSync } from "node:fs";
import { join } from "node:path";
import { JournalError, openJournal } from "acp-runtime/journal";
import { expect, test } from "vitest";
import { recordSession } from "./cli/recorded.js";
import { createSandbox } from "./support/index.js";

function opened(box) {
  const journal = openJournal(box.data);
  box.defer(() => journal.close());
  return journal;
}

test("it reads what the runtime serves, beside it and after it", async () => {
  const box = createSandbox();
  expect(() => openJournal(box.data)).toThrow(JournalError);
  const host = await box.runtime();
  const journal = opened(box);
  expect(journal.sessions()).toEqual([]);
  const { sessionId } = await recordSession(host, "v2");
  const [frames, page] = [await host.journal(sessionId), await host.call("transcript", { sessionId, limit: 3 })];

  for (const isLive of [true, false]) {
    if (!isLive) await host.kill();
    expect(journal.sessions()).toMatchObject([{ sessionId, state: "done" }]);
    expect([...journal.frames(sessionId, { afterSequence: 4 })]).toEqual(frames.slice(5));
    expect(journal.transcript(sessionId, { limit: 3 })).toEqual(page);
  }
  expect(() => journal.transcript("nobody")).toThrow("unknown session nobody");
  expect(() => [...journal.frames(sessionId, { afterSequence: "4" })]).toThrow(RangeError);
});

test("tail goes on with new frames until it is aborted, closed or the session is deleted", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  const journal = opened(box);
  async function tail(options, onFrame = () => {}) {
    const frames = [];
    for await (const frame of journal.tail(session.sessionId, options)) onFrame(frames[frames.push(frame) - 1]);
    return frames;
  }
  const stop = new AbortController();
  const untilAborted = tail({ signal: stop.signal }, ({ line }) => line.includes("turnEnded") && stop.abort());
  const untilDeleted = tail().catch((error) => error.message);
  await host.prompt(session, { flood: 2000 });
  expect(await untilAborted).toEqual(await host.journal(session.sessionId));
  await host.call("stop", session);
  await host.call("deleteSession", session);
  expect(await untilDeleted).toContain("deleted");

  const untilClosed = journal.tail((await host.startSession()).sessionId, { afterSequence: 99 }).next();
  await journal.close();
  expect((await untilClosed).done).toBe(true);
});

test("a reader that stops halfway does not make the file grow", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  await host.prompt(session, { flood: 5000 });
  const size = () => statSync(join(box.data, "data.mdb")).size;
  const before = size();

  // It blocks, so that no timer of LMDB's can let go of a snapshot in its place.
  const source = `import { openJournal } from ${JSON.stringify(new URL("../dist/journal.js", import.meta.url))};
    openJournal().frames(process.argv[1]).next();
    console.log("reading");
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;
  const reader = box.spawn(["-e", source, session.sessionId], { program: "--input-type=module" });
  await new Promise((resolve) => reader.stdout.once("data", resolve));
  for (let commit = 0; commit < 300; commit++)
    await host.call("setSessionTitle", { ...session, title: String(commit) });
  expect(size() - before).toBeLessThan(256 * 1024);
});
