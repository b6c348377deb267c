// The commands that write without a runtime keep the change log too, and `acp-runtime/journal` reads it.
import { join } from "node:path";
import { openJournal } from "acp-runtime/journal";
import { expect, test } from "vitest";
import { createSandbox } from "../support/index.js";
import { output, saved, storedIds } from "./recorded.js";

function opened(box, data = box.data) {
  const journal = openJournal(data);
  box.defer(() => journal.close());
  return journal;
}

test("the reader gives what the runtime serves, and tails it until it is closed", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const journal = opened(box);
  const tail = journal.tailChanges({ kinds: ["turnEnded"] });
  const first = tail.next();
  const session = await host.startSession();
  await host.prompt(session, { say: "hello" });
  expect((await first).value).toMatchObject({ output: "hello" });
  await Promise.all(
    Array.from({ length: 1000 }, (_, index) => host.call("setSessionTitle", { ...session, title: `${index}` })),
  );

  const all = [...journal.changes()];
  expect(all.slice(0, 1000)).toEqual((await host.call("changes")).changes);
  expect([...journal.changes({ after: 1000 })]).toEqual(all.slice(1000));
  expect(all.at(-1).cursor).toBe((await host.call("listSessions")).changeCursor);
  expect(() => [...journal.changes({ after: 5000 })]).toThrow(expect.objectContaining({ reason: "cursor_ahead" }));
  expect(() => [...journal.changes({ kinds: ["ended"] })]).toThrow("kinds must be a list of sessionCreated");
  expect(() => [...journal.changes({ journalId: "other" })]).toThrow(
    expect.objectContaining({ reason: "journal_mismatch" }),
  );
  const last = tail.next();
  await journal.close();
  expect((await last).done).toBe(true);
});

test("an import, a newer import and a prune are changes", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  const elsewhere = join(box.dir, "elsewhere");
  const copy = async () =>
    output(box, "import", saved(box, await output(box, "export", session.sessionId)), "--data", elsewhere);
  await host.call("configureSession", { ...session, labels: { team: "a" } });
  await host.prompt(session, { say: "one" });
  await copy();
  await host
    .prompt(session, { update: { sessionUpdate: "session_info_update", title: "Two" } }, { fail: {} })
    .catch(() => {});
  await copy();
  const journal = opened(box, elsewhere);
  expect([...journal.changes()]).toMatchObject([
    { kind: "sessionCreated", by: "runtime", labels: { team: "a" }, cwd: box.cwd },
    { kind: "stateChanged", state: "done", attention: "unread" },
    { kind: "sessionUpdated", fields: ["title"] },
    { kind: "stateChanged", state: "done", attention: "failed" },
  ]);
  await output(box, "prune", "--max-size", "1B", "--include-unread", "--data", elsewhere);
  const kinds = ["sessionCreated", "sessionDeleted"];
  expect([...journal.changes({ kinds })]).toMatchObject([
    { cwd: null },
    { cursor: 5, by: "runtime", labels: { team: "a" } },
  ]);
});

test("retention's deletions are changes", async () => {
  const box = createSandbox();
  const host = await box.runtime({ args: ["--retain", "1B"] });
  const session = await host.startSession();
  await host.call("stop", session);
  const { changes } = await host.call("changes", { kinds: ["sessionDeleted"], waitMs: 30_000 });
  expect(changes).toMatchObject([{ sessionId: session.sessionId, by: "runtime" }]);
});

test("the table of sessions puts those that need attention first, and its JSON the latest", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const open = (sessionId) => host.startSession("v1", { meta: { sessionId } });
  host.prompt(await open("asks"), { permission: {} });
  await host.event("acpAgentRequest");
  await host.prompt(await open("fails"), { fail: {} }).catch(() => {});
  await host.prompt(await open("works"), { say: "fine" });
  await open("new");
  const rows = (await output(box, "sessions"))
    .trim()
    .split("\n")
    .map((line) => line.split(/ +/).slice(0, 3).join(" "));
  expect(rows).toEqual([
    "ID STATE ATTENTION",
    "asks requires_action request",
    "fails done failed",
    "works done unread",
    "new idle v1",
  ]);
  expect(await storedIds(box, "--attention", "failed")).toEqual(["fails"]);
  expect(await storedIds(box, "--limit", "1")).toEqual(["new"]);
});

test("a session that ended on its budget is still failed after an export and an import", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  await host.call("configureSession", { ...session, budget: { maxCost: 1 } });
  await host.prompt(session, { usage: { cost: 2 } }, { untilCancelled: true });
  const elsewhere = join(box.dir, "elsewhere");
  await output(box, "import", saved(box, await output(box, "export", session.sessionId)), "--data", elsewhere);
  expect(opened(box, elsewhere).sessions()).toMatchObject([{ attention: "failed" }]);
});
