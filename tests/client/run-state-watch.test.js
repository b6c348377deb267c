import { expect, test } from "vitest";
import { waitFor } from "../support/index.js";
import { remote } from "./setup.js";

async function watching(client) {
  const changes = [];
  const watch = await client.watchRunStates(({ sessionId, previous, current }) => {
    if (previous?.state !== current?.state) changes.push(`${sessionId}: ${previous?.state} > ${current?.state}`);
  });
  return { watch, changes };
}

const named = (host, sessionId) => host.startSession("v1", { meta: { sessionId } });

test("a watch tells of what is there, then of each change, until it is closed", async () => {
  const { box, host, client } = await remote();
  const [session, gate] = [await named(host, "a"), box.gate()];
  const { watch, changes } = await watching(client);
  expect(changes).toEqual(["a: undefined > idle"]);
  host.prompt(session, gate.step);
  await waitFor(() => changes.length === 2);
  gate.open();
  await waitFor(() => changes.length === 3);
  watch.close();
  const witness = await client.watchRunStates();
  await host.call("markRead", session);
  await waitFor(() => witness.sessions.get("a").state === "idle");
  expect(changes.slice(1)).toEqual(["a: idle > running", "a: running > done"]);
});

test("after a reconnect it tells of the differences, before the link counts as up", async () => {
  const { host, client, goDown, comeBack } = await remote();
  const [changed, gone] = [await named(host, "changed"), await named(host, "gone"), await named(host, "same")];
  const { watch, changes } = await watching(client);
  await goDown();
  await host.prompt(changed, { say: "hi" });
  await host.call("stopSession", gone);
  await named(host, "new");
  await comeBack();
  expect(changes.slice(3).sort()).toEqual(["changed: idle > done", "gone: idle > undefined", "new: undefined > idle"]);
  expect([...watch.sessions.keys()].sort()).toEqual(["changed", "new", "same"]);
});

test("an unread session that is deleted leaves the watch", async () => {
  const { host, client } = await remote();
  const session = await named(host, "a");
  await host.prompt(session, { say: "hi" });
  await host.call("stop", session);
  const { watch, changes } = await watching(client);
  await host.call("deleteSession", session);
  await waitFor(() => watch.sessions.size === 0);
  expect(changes).toEqual(["a: undefined > done", "a: done > undefined"]);
});

test("it shows the interruption after the runtime was killed", async () => {
  const { box, host, client, restart } = await remote();
  const gate = box.gate();
  host.prompt(await named(host, "a"), gate.step);
  await gate.reached();
  const { sessions } = await client.watchRunStates();
  await restart();
  await client.whenConnected();
  expect(sessions.get("a")).toMatchObject({
    state: "requires_action",
    interruption: "runtime restarted",
    agentId: null,
  });
});
