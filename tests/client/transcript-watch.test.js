import { describe, expect, test, vi } from "vitest";
import { failureOf, steps, waitFor } from "../support/index.js";
import { remote, sidecarSession } from "./setup.js";

const tool = (fields) => ({ update: { sessionUpdate: "tool_call_update", toolCallId: "t", ...fields } });
const WORK = [
  { say: "I will " },
  { say: "look." },
  { update: { sessionUpdate: "tool_call", toolCallId: "t", title: "Read", kind: "read", status: "pending" } },
  { update: { sessionUpdate: "plan", entries: [{ content: "Read it", priority: "high", status: "pending" }] } },
];
const REST = [{ permission: { toolCallId: "t" } }, tool({ status: "completed" }), { say: "Done." }];
const allow = { onPermission: () => "allow_once" };

async function expectCurrent(client, { sessionId }, watch) {
  const { items: all, lastSequence } = await client.call("transcript", { sessionId });
  const items = watch.hasEarlier ? all.filter(({ sequence }) => sequence >= watch.items[0].sequence) : all;
  await waitFor(() => watch.lastSequence >= lastSequence);
  await vi.waitFor(() => expect(watch.items).toEqual(items), { timeout: 30_000 });
  return items;
}

describe.each(["v1", "v2"])("on %s", (engine) => {
  test("the items are those of the stored transcript, through turns and a replay", async () => {
    const { client, session } = await sidecarSession({ engine, ...allow });
    await session.prompt("before");
    const watch = await session.watchTranscript();
    await session.prompt(steps(...WORK, ...REST));
    await expectCurrent(client, session, watch);
    await session.prompt(steps({ say: "half" }, { exit: 1 }));
    const { agentId } = await session.recover();
    await client.call("sessionLoad", { agentId, sessionId: session.sessionId, cwd: "/" });
    await session.prompt("after");
    expect((await expectCurrent(client, session, watch)).length).toBeGreaterThan(10);
  });

  test("a watch that begins in the middle of a turn is right at its end", async () => {
    const { box, client, session } = await sidecarSession({ engine, ...allow });
    const gate = box.gate();
    const turn = session.prompt(steps(...WORK, { say: "and " }, gate.step, { say: "so on" }, ...REST));
    await gate.reached();
    const watch = await session.watchTranscript();
    gate.open();
    await turn;
    await expectCurrent(client, session, watch);
  });

  test.each([0, 1, 3])("with a limit and %i pages more, a turn may change the items before them", async (pages) => {
    const { box, client, session } = await sidecarSession({ engine });
    const [joined, changed] = [box.gate("joined"), box.gate("changed")];
    const plan = { update: { ...WORK[3].update, entries: [] } };
    const other = { update: { ...WORK[2].update, toolCallId: "other" } };
    const changes = [tool({ status: "completed" }), { say: "b" }, plan];
    const turn = session.prompt(steps(...WORK, other, { say: "a" }, joined.step, ...changes, changed.step));
    await joined.reached();
    const watch = await session.watchTranscript(undefined, { limit: 2 });
    for (let page = 0; page < pages; page++) await watch.loadEarlier();
    joined.open();
    await changed.reached();
    await expectCurrent(client, session, watch);
    changed.open();
    await turn;
    await expectCurrent(client, session, watch);
  });

  test("with a limit, an update of a call from many turns ago adds no item, and shows once it is loaded", async () => {
    const { client, session } = await sidecarSession({ engine });
    await session.prompt(steps({ update: { ...WORK[2].update, status: "in_progress" } }));
    for (const text of ["two", "three"]) await session.prompt(text);
    const watch = await session.watchTranscript(undefined, { limit: 2 });
    await session.prompt(steps(tool({ status: "completed" }), { say: "It ended." }));
    expect((await expectCurrent(client, session, watch)).map(({ kind }) => kind)).not.toContain("toolCall");
    while (watch.hasEarlier) await watch.loadEarlier();
    expect((await expectCurrent(client, session, watch))[1].toolCall).toMatchObject({ status: "completed" });
  });
});

test("only the items that changed are new objects", async () => {
  const { client, session } = await sidecarSession();
  await session.prompt("first");
  const seen = [];
  const watch = await session.watchTranscript((items) => seen.push(items));
  await session.prompt("second");
  await expectCurrent(client, session, watch);
  expect([seen[0].length, seen.at(-1).length]).toEqual([3, 6]);
  for (const [index, item] of seen[0].entries()) expect(seen.at(-1)[index]).toBe(item);
});

test("a long history is read once, however long the reply streams", async () => {
  const { client, proxy, start } = await remote();
  const session = await start();
  await session.prompt(steps({ huge: 1_000_000 }));
  const watch = await session.watchTranscript();
  const before = proxy.bytesToClient;
  await session.prompt(steps({ paced: { count: 50, intervalMs: 2 } }));
  await waitFor(() => watch.items.length === 6);
  expect(proxy.bytesToClient - before).toBeLessThan(100_000);
  await expectCurrent(client, session, watch);
});

test("it catches up after a lost link", async () => {
  const { host, client, start, goDown, comeBack } = await remote();
  const session = await start();
  const watch = await session.watchTranscript();
  await goDown();
  await host.call("deliver", { sessionId: session.sessionId, prompt: steps(...WORK), shared: true });
  await host.reach(session.sessionId, "done");
  await comeBack();
  expect(await expectCurrent(client, session, watch)).toHaveLength(5);
});

test("with a limit it begins at the end, and loads earlier items on request", async () => {
  const { client, session } = await sidecarSession();
  for (const text of ["one", "two", "three"]) await session.prompt(text);
  const watch = await session.watchTranscript(undefined, { limit: 4 });
  expect([watch.items.length, watch.hasEarlier]).toEqual([4, true]);
  await Promise.all([watch.loadEarlier(), watch.loadEarlier()]);
  expect([watch.items.length, watch.hasEarlier]).toEqual([8, true]);
  await watch.loadEarlier();
  expect(watch.hasEarlier).toBe(false);
  await expectCurrent(client, session, watch);
  expect(await failureOf(session.watchTranscript(undefined, { limit: 0 }))).toBeInstanceOf(RangeError);
});

test("`ended` says why a watch is over", async () => {
  const { session } = await sidecarSession();
  const listener = vi.fn();
  const [closed, orphaned] = await Promise.all([session.watchTranscript(listener), session.watchTranscript()]);
  closed.close();
  await closed.ended;
  await session.prompt("unseen");
  expect(listener).toHaveBeenCalledTimes(1);
  await session.close();
  expect(await failureOf(orphaned.ended)).toMatchObject({ code: -32800 });
});
