// Files that earlier releases wrote must go on reading the same. scripts/make-format-fixtures.js made them.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { FORMAT_VERSION } from "../../src/journal/database.js";
import { EXPORT_VERSION } from "../../src/store/archive/format.js";
import { textPrompt } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { json, output } from "./recorded.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/data/formats/${name}`, import.meta.url));
const expected = (name) => JSON.parse(readFileSync(fixture(`${name}.expected.json`), "utf8"));
const versionsUpTo = (latest) => Array.from({ length: latest }, (_, index) => index + 1);

test.each(versionsUpTo(FORMAT_VERSION))("a journal of format %i opens whole, and takes new frames", async (version) => {
  const box = createSandbox();
  writeFileSync(join(box.mkdir("data"), "data.mdb"), gunzipSync(readFileSync(fixture(`journal-${version}.mdb.gz`))));
  const sessions = Object.entries(expected(`journal-${version}`));
  expect(await json(box, "verify")).toMatchObject({ sessions: sessions.length, damage: [] });

  const host = await box.runtime();
  for (const [sessionId, { detail, queue, frames }] of sessions) {
    expect(await host.call("getSession", { sessionId })).toMatchObject(detail);
    expect(await host.call("queue", { sessionId })).toMatchObject(queue);
    expect(await host.journal(sessionId)).toEqual(frames);
  }
  // A migrated journal's log begins with this runtime's start; a later format's has the whole story.
  const { changes } = await host.call("changes", { kinds: ["turnEnded", "sessionDeleted"] });
  expect(changes.map(({ sessionId }) => sessionId)).toEqual(version === 1 ? [] : ["deleted", "first", "second"]);
  expect((await host.call("listSessions", { labels: { team: "core" } })).sessions).toMatchObject([
    { sessionId: "second" },
  ]);
  expect(await host.call("getSession", { sessionId: "first", viewer: "phone" })).toMatchObject({ unread: 0 });
  const again = { sessionId: "first", prompt: textPrompt("context"), mode: "passive", deliveryId: "waiting" };
  expect(await host.call("deliver", again)).toMatchObject({ duplicate: true });
  const retry = { engine: "v1", cwd: "/", key: "once", options: { model: "large" } };
  if (version > 1) {
    expect(await host.call("createSession", retry)).toMatchObject({ duplicate: true });
    expect(await host.call("usage", { groupBy: "label:team" })).toContainEqual(
      expect.objectContaining({ group: "core", tokens: 9, cost: 0.5 }),
    );
  }
  await host.startSession("v1", { meta: { sessionId: "deleted" } });
  expect((await host.journal("deleted"))[0].sequence).toBeGreaterThan(0);
});

test.each(versionsUpTo(EXPORT_VERSION))("an export of format %i imports whole", async (version) => {
  const box = createSandbox();
  await output(box, "import", fixture(`export-${version}.jsonl`));
  expect(await output(box, "show", "second")).toContain("approved by stdio");

  const host = await box.runtime();
  expect(await host.journal("second")).toEqual(expected(`export-${version}`).second.frames);
  const detail = { state: "done", labels: { team: "core" }, protocolVersion: 2, usage: { tokens: 9, cost: 0.5 } };
  expect(await host.call("getSession", { sessionId: "second" })).toMatchObject(detail);
});
