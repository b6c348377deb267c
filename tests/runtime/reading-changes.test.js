import { expect, test } from "vitest";
import { createSandbox, invalid, ownRig, READ_TOKEN, range, refused } from "./rig/index.js";

const cursorsOf = ({ changes }) => changes.map(({ cursor }) => cursor);
const rename = (agent, count) =>
  Promise.all(range(count).map((index) => agent.call("setSessionTitle", { title: `t${index}` })));

test("pages are dense, hold 1,000 at most, and pass over what is filtered out", async () => {
  const rig = await ownRig();
  const { host } = rig;
  const { journalId } = await host.call("info");
  expect(await host.call("changes")).toEqual({ changes: [], cursor: 0, journalId });
  const agent = await rig.puppet();
  await rename(agent, 1500);
  await agent.runTurn();
  const { changeCursor: last } = await host.call("listSessions");

  const first = await host.call("changes", { limit: 5000 });
  expect([cursorsOf(first), first.cursor]).toEqual([range(1000, 1), 1000]);
  const rest = await host.call("changes", { after: first.cursor });
  expect([cursorsOf(rest), rest.cursor]).toEqual([range(last - 1000, 1001), last]);

  const kinds = ["turnStarted", "sessionCreated", "turnStarted"];
  const filtered = await host.call("changes", { kinds });
  expect([cursorsOf(filtered), filtered.cursor]).toEqual([[1, 1502], last]);
  expect(await host.call("changes", { kinds, limit: 1 })).toMatchObject({ changes: [{ cursor: 1 }], cursor: 1 });
  expect(await host.call("changes", { kinds: ["read"] })).toMatchObject({ changes: [], cursor: last });
});

test("a page of changes with large labels is cut short, and the next goes on from there", async () => {
  const rig = await ownRig();
  const agent = await rig.puppet();
  await agent.call("configureSession", {
    labels: Object.fromEntries(range(64).map((name) => [name, "x".repeat(1000)])),
  });
  await rename(agent, 100);
  const first = await rig.host.call("changes");
  const second = await rig.host.call("changes", { after: first.cursor });
  expect(first.changes.length).toBeLessThan(80);
  expect([...cursorsOf(first), ...cursorsOf(second)]).toEqual(range(102, 1));
});

test("a bad cursor or filter is refused by name, and waits for nothing", async () => {
  const rig = await ownRig();
  await rig.puppet();
  const changes = (params) => rig.host.call("changes", { waitMs: 60_000, ...params });
  expect((await refused(changes({ after: 2 }), "cursor_ahead")).data.changeCursor).toBe(1);
  await refused(changes({ after: 2, journalId: "another" }), "journal_mismatch");
  await invalid(changes({ after: -1 }), "after");
  await invalid(changes({ kinds: ["turnEnd"] }), "kinds.0 must be one of sessionCreated");
  await invalid(
    rig.host.call("listSessions", { attention: "urgent" }),
    "attention must be one of request, interrupted",
  );
});

test("a wait ends with the first change that passes its filter, or empty when its time is up", async () => {
  const rig = await ownRig();
  const agent = await rig.puppet();
  const waiting = rig.host.call("changes", { kinds: ["turnEnded"], waitMs: 600_000 });
  await rename(agent, 2);
  expect(await rig.host.call("changes", { kinds: ["turnEnded"], waitMs: 1 })).toMatchObject({ changes: [], cursor: 3 });
  await agent.runTurn();
  expect((await waiting).changes).toMatchObject([{ kind: "turnEnded" }]);
});

test("a shutdown answers each wait, after the changes that it causes", async () => {
  const rig = await ownRig();
  await (await rig.puppet()).beginTurn();
  const other = await rig.connect();
  const waits = ["turnEnded", "read"].map((kind) => other.call("changes", { kinds: [kind], waitMs: 60_000 }));
  await other.call("ping");
  await rig.host.kill("SIGTERM");
  expect(await Promise.all(waits)).toMatchObject([{ changes: [{ error: "runtime restarted" }] }, { changes: [] }]);
});

test("the read token may read changes", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  await host.startSession();
  const reader = await box.connect(host.url, { token: READ_TOKEN });
  expect((await reader.call("changes")).changes).toMatchObject([{ kind: "sessionCreated" }]);
});
