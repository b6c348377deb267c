import { cpSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.js";
import { entryKey, headKey, nameKey, runKey } from "../../src/journal/keys.js";
import { JournalReader } from "../../src/journal/reader.js";
import { json, restingSession } from "../cli/recorded.js";
import { createSandbox, failureOf, textPrompt, waitFor } from "../support/index.js";
import { Sandbox } from "../support/sandbox.js";

const original = new Sandbox();
const logs = {};
afterAll(() => original.close());

/** The runtime is killed while `victim` has a turn, a subagent and a queue. `neighbor` was on the same agent. */
beforeAll(async () => {
  const host = await original.runtime();
  const victim = await host.startSession("v1", { meta: { sessionId: "victim" } });
  const { agentId } = victim;
  await host.call("sessionNew", { agentId, cwd: original.cwd, meta: { sessionId: "neighbor" } });
  await host.prompt({ agentId, sessionId: "neighbor" }, { say: "zebra" });
  await host.call("markRead", { sessionId: "neighbor" });
  await host.prompt(victim, { update: { sessionUpdate: "subagent_update", sessionId: "helper" } });
  await host.call("markRead", { sessionId: "victim", viewer: "phone" });
  await restingSession(host, "last", [{ say: "a" }]);
  host.prompt(victim, { permission: {} }).catch(() => {});
  await host.event("acpAgentRequest");
  await host.call("deliver", { sessionId: "victim", deliveryId: "d", prompt: textPrompt("later") });
  await host.kill();
  const journal = JournalReader.open(original.data);
  [logs.victim, logs.helper] = ["victim", "helper"].map((name) => journal.logNamed(name));
  [logs.agent] = journal.entries(logs.victim, 9);
  await journal.close();
});

const RECORDS = {
  state: () => entryKey(logs.victim, 1),
  origin: () => entryKey(logs.victim, 3),
  delivery: () => entryKey(logs.victim, 5, "d"),
  frames: () => runKey(logs.victim, 0),
  "link to its agent": () => entryKey(logs.victim, 9, String(logs.agent)),
  "link from its agent": () => entryKey(logs.agent, 9, String(logs.victim)),
  "subagent's state": () => entryKey(logs.helper, 1),
  "viewer's mark": () => entryKey(logs.victim, 6, "phone"),
  name: () => nameKey("victim"),
  head: () => headKey(logs.victim),
};

test.each(Object.keys(RECORDS))("a session with a damaged %s harms no other, and can be deleted", async (record) => {
  const box = createSandbox();
  cpSync(original.data, box.data, { recursive: true });
  const database = openDatabase(box.data, { noSubdir: false });
  expect(database.doesExist(RECORDS[record]())).toBe(true);
  database.putSync(RECORDS[record](), Buffer.from("scribbled over"));
  await database.close();

  const [searched, planned] = await Promise.all([
    box.cli(["search", "zebra"]),
    json(box, "prune", "--max-size", "1B", "--dry-run"),
  ]);
  expect(searched.stdout).toContain("neighbor");
  expect(planned.sessions).toContainEqual(expect.objectContaining({ sessionId: "last" }));

  const host = await box.runtime({ args: ["--retain", "1B"] });
  const listed = async () =>
    (await host.call("listSessions", { viewer: "phone" })).sessions.map((row) => row.sessionId);
  await host.call("runStates");
  await waitFor(async () => !(await listed()).some((id) => id === "neighbor" || id === "last"));
  await host.call("deleteSession", { sessionId: "victim" });
  expect(await listed()).toEqual([]);
  await restingSession(host, "victim", [{ say: "again" }], { unread: true });
  expect(await listed()).toEqual(["victim"]);
  expect(await json(box, "verify")).toMatchObject({ damage: [] });
});

test("a wake that meets a damaged catalog fails, and the session can be deleted", async () => {
  const box = createSandbox();
  cpSync(original.data, box.data, { recursive: true });
  const database = openDatabase(box.data, { noSubdir: false });
  database.putSync(entryKey(logs.victim, 2), Buffer.from("scribbled over"));
  await database.close();
  box.engines.v1 = original.engines.v1;
  const [host, sessionId] = [await box.runtime(), "victim"];
  expect(await failureOf(host.call("recover", { sessionId }))).toMatchObject({ data: { reason: "journal_damaged" } });
  expect(await host.call("deleteSession", { sessionId })).toBe(null);
});
