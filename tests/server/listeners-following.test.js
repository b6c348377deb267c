import { expect, test } from "vitest";
import { chunksOf, createSandbox, failureOf, waitFor } from "../support/index.js";

async function withPhone() {
  const box = createSandbox();
  const desktop = await box.runtime({ listen: ["ws"] });
  const phone = await box.connect(desktop.url);
  await phone.call("subscribe", { events: [] });
  const followed = () => phone.eventsOf("frames").flatMap(({ frames }) => frames);
  const followedUpTo = ({ lastSequence }) => waitFor(() => followed().at(-1)?.sequence >= lastSequence && followed());
  return { desktop, phone, followed, followedUpTo };
}

const idsOf = ({ sessions }) => sessions.map(({ sessionId }) => sessionId);

test("follow gives the record after the cursor and then live, as the journal has it", async () => {
  const { desktop, phone, followedUpTo } = await withPhone();
  const session = await desktop.startSession("v2");
  const { lastSequence } = await desktop.prompt(session, { say: "stored" });
  expect(await phone.call("follow", { ...session, afterSequence: 0 })).toEqual({ lastSequence });
  const frames = await followedUpTo(await desktop.prompt(session, { flood: 3000 }));
  const journal = (await desktop.journal(session.sessionId)).slice(1);
  expect(frames).toEqual(journal.map(({ line, ...frame }) => ({ ...frame, message: JSON.parse(line) })));
  expect((await desktop.call("getSession", session)).followers).toEqual([(await phone.call("info")).connection]);
});

test("unfollow and a disconnect each end a follow", async () => {
  const { desktop, phone, followed, followedUpTo } = await withPhone();
  const session = await desktop.startSession();
  await phone.call("follow", session);
  await followedUpTo(await desktop.prompt(session, { say: "seen" }));
  await phone.call("unfollow", session);
  await desktop.prompt(session, { say: "unseen" });
  await phone.call("ping");
  expect(chunksOf(followed())).toEqual(["seen"]);
  await phone.call("follow", session);
  phone.disconnect();
  await waitFor(async () => (await desktop.call("getSession", session)).followers.length === 0);
});

test("subscribe keeps to the events and sessions that it names", async () => {
  const { desktop, phone } = await withPhone();
  const [wanted, other] = [await desktop.startSession(), await desktop.startSession()];
  await phone.call("subscribe", { events: ["acpNotification", "runState"], sessions: [wanted.sessionId] });
  await desktop.prompt(other, { say: "other" });
  await desktop.prompt(wanted, { say: "wanted" });
  await phone.event("runState", ({ session }) => session.state === "done");
  const events = phone.events.filter(({ type }) => type !== "ready");
  expect(new Set(events.map(({ type }) => type))).toEqual(new Set(["acpNotification", "runState"]));
  expect(new Set(events.map((event) => (event.session ?? event).sessionId))).toEqual(new Set([wanted.sessionId]));
  expect(await failureOf(phone.call("subscribe", { events: ["nope"] }))).toMatchObject({ code: -32602 });
});

test("listSessions pages by latest activity, and filters by state and labels", async () => {
  const { desktop, phone } = await withPhone();
  const { agentId } = await desktop.startSession("v1", { meta: { sessionId: "a" } });
  for (const sessionId of "bcde") await desktop.call("sessionNew", { agentId, cwd: desktop.cwd, meta: { sessionId } });
  await desktop.call("configureSession", { sessionId: "a", labels: { team: "x", tier: "1" } });
  await desktop.call("configureSession", { sessionId: "d", labels: { team: "x" } });
  for (const sessionId of "aecdb") await desktop.prompt({ agentId, sessionId }, { say: "hi" });
  await phone.call("markRead", { sessionId: "c" });
  const pages = [];
  do pages.push(await phone.call("listSessions", { limit: 2, cursor: pages.at(-1)?.nextCursor }));
  while (pages.at(-1).nextCursor !== null);
  expect(pages.map(idsOf)).toEqual([["b", "d"], ["c", "e"], ["a"]]);
  expect(idsOf(await phone.call("listSessions", { state: "idle" }))).toEqual(["c"]);
  expect(idsOf(await phone.call("listSessions", { labels: { team: "x" } }))).toEqual(["d", "a"]);
  expect(idsOf(await phone.call("listSessions", { labels: { team: "x", tier: "1" }, state: "done" }))).toEqual(["a"]);
  expect(await failureOf(phone.call("listSessions", { cursor: "nonsense" }))).toMatchObject({ code: -32602 });
});
