import { expect, test } from "vitest";
import {
  chunk,
  chunksOf,
  messageOf,
  methodsOf,
  notesOf,
  question,
  range,
  rawLine,
  refused,
  selected,
  sequencesOf,
  sharedRig,
  toolCall,
  toolUpdate,
  waitFor,
  withdrawal,
} from "./rig/index.js";

const rig = sharedRig();
const followed = (host) => host.eventsOf("frames").flatMap(({ frames }) => frames);

test("a frame is stored as its exact text, with its direction and who sent it", async () => {
  const agent = await rig.puppet(1, { owner: "w1" });
  const line = `{ "method" : "_x", "params": {"sessionId": "${agent.sessionId}", "n": 1.0e2, "s": "\\u00e9"} }`;
  await agent.call("send", { line, owner: "w1" });
  await agent.tell(line);
  expect(await agent.call("sessionEvents", { afterSequence: 0 })).toEqual([
    { sequence: 1, recordedAt: expect.any(Number), direction: "out", line, actor: "stdio:w1" },
    { sequence: 2, recordedAt: expect.any(Number), direction: "in", line },
  ]);
});

test("a response and a withdrawal belong to their request's session; frames of no session to none", async () => {
  const agent = await rig.puppet();
  await agent.call("send", { line: rawLine({ id: 0, method: "_slow", params: { sessionId: agent.sessionId } }) });
  await agent.call("acpNotify", withdrawal(0));
  await agent.tell({ id: 0, method: "_login" }, { id: 0, result: { sessionId: "another" } }, { id: 9, result: {} });
  await agent.call("acpRespond", { id: 0, result: {} });
  expect(methodsOf(await agent.journal())).toEqual(["response", "_slow", "$/cancel_request", "response"]);
});

test("a request is open until answered, withdrawn or abandoned, and then catching up does not ask again", async () => {
  const agent = await rig.puppet();
  await agent.tell(question("a"), question("b"), question("c"), withdrawal("b"));
  await agent.call("acpRespond", { id: "a", result: selected("allow_once") });
  const view = async (params) =>
    (await agent.call("sessionEvents", { afterSequence: 0, limit: 3, ...params })).map(messageOf);
  const asked = await view({ full: true });
  const settled = asked.map(({ id, method, params }) => ({
    jsonrpc: "2.0",
    method: "_runtime/settledRequest",
    params: { id, method, params },
  }));
  expect(await view()).toEqual([settled[0], settled[1], asked[2]]);
  await agent.die();
  expect(await view()).toEqual(settled);
  expect((await agent.notes("requestClosed")).map(({ sequence, cause }) => [sequence, cause])).toEqual([
    [2, "withdrawn"],
    [1, "answered"],
    [3, "abandoned"],
  ]);
  expect(await agent.call("sessionReplay")).toEqual((await agent.call("sessionEvents")).map(({ line }) => line));
});

test("a page has 2,000 frames at most, and is short only at the end", async () => {
  const session = await rig.host.startSession();
  const { lastSequence } = await rig.host.prompt(session, { flood: 2100 });
  const page = async (params) => sequencesOf(await rig.host.call("sessionEvents", { ...session, ...params }));
  expect([await page(), await page({ limit: 5000 })]).toEqual([range(2000), range(2000)]);
  expect(await page({ afterSequence: 1500, limit: 3 })).toEqual([1501, 1502, 1503]);
  expect(await page({ afterSequence: 1999 })).toEqual(range(lastSequence - 1999, 2000));
  expect([await page({ afterSequence: lastSequence }), await page({ afterSequence: 1e15 })]).toEqual([[], []]);
  expect(await rig.host.call("sessionReplay", session)).toHaveLength(lastSequence + 1);
});

test.each(["sessionEvents", "sessionReplay", "sessionLifecycle"])(
  "%s of an unknown session is empty",
  async (method) => {
    expect(await rig.host.call(method, { sessionId: "nobody" })).toEqual([]);
  },
);

test("sessionLifecycle has prompts, permission requests and tool-call updates", async () => {
  const agent = await rig.puppet();
  await agent.runTurn(
    chunk("tool_call"),
    toolCall("t"),
    question(0),
    { id: 1, method: "fs/read_text_file" },
    toolUpdate("t"),
  );
  const journal = await agent.journal();
  expect(await agent.call("sessionLifecycle")).toEqual(
    [1, 3, 4, 6].map((sequence) => ({
      sequence,
      recordedAt: journal[sequence].recordedAt,
      line: journal[sequence].line,
    })),
  );
});

test("follow gives the full record after its cursor and then live, each frame once, until unfollow", async () => {
  const session = await rig.host.startSession("v2");
  const host = await rig.connect();
  await host.call("subscribe", { events: [] });
  const before = await rig.host.prompt(session, { flood: 1000 });
  const turn = rig.host.prompt(session, { flood: 1000 }, { permission: { wait: false } }, { withdraw: true });
  const { journalId } = await host.call("info");
  const { lastSequence } = await host.call("follow", { ...session, afterSequence: 4, journalId });
  expect(lastSequence).toBeGreaterThanOrEqual(before.lastSequence);
  await turn;
  const journal = (await rig.host.journal(session.sessionId)).slice(5);
  await waitFor(() => followed(host).length >= journal.length);
  expect((await rig.host.call("getSession", session)).followers).toEqual([(await host.call("info")).connection]);
  expect(await host.call("unfollow", session)).toBeNull();
  await rig.host.prompt(session, { say: "unheard" });
  expect((await host.call("getSession", session)).followers).toEqual([]);
  expect(followed(host)).toEqual(journal.map(({ line, ...frame }) => ({ ...frame, message: JSON.parse(line) })));
});

test("follow refuses an unknown session, a cursor ahead and another journal", async () => {
  const agent = await rig.puppet();
  await refused(agent.call("follow", { sessionId: "nobody" }), "unknown_session");
  await refused(agent.call("follow", { afterSequence: 1 }), "cursor_ahead");
  await refused(agent.call("follow", { journalId: "another" }), "journal_mismatch");
  expect(await agent.call("follow", { afterSequence: 0 })).toEqual({ lastSequence: 0 });
});

test("a deleted session that comes back goes on numbering, and a follower is told of the gap", async () => {
  const agent = await rig.puppet();
  await agent.runTurn(chunk("old"));
  await agent.call("configureSession", { labels: { a: "b" } });
  await refused(agent.call("deleteSession"), "session_live");
  await agent.call("stop");
  const { lastSequence, version } = await agent.details();
  expect(await agent.call("deleteSession")).toBeNull();
  expect([await agent.journal(), await rig.host.runState(agent.sessionId)]).toEqual([[], undefined]);
  await refused(agent.details(), "unknown_session");

  const again = await rig.puppet(1, { sessionId: agent.sessionId });
  const fresh = await again.details();
  expect([fresh.labels, fresh.lastSequence, fresh.version >= version]).toEqual([{}, lastSequence + 1, true]);
  await again.runTurn(chunk("new"));
  const host = await rig.connect();
  await host.call("follow", { ...again.session, afterSequence: 0 });
  await waitFor(() => notesOf(followed(host), "turnEnded").length > 0);
  expect(host.eventsOf("gap")).toEqual([{ type: "gap", sessionId: agent.sessionId, from: 1, to: lastSequence }]);
  for (const frames of [
    followed(host),
    await again.call("sessionEvents"),
    await again.call("sessionEvents", { afterSequence: 0 }),
  ]) {
    expect([frames[0].sequence, chunksOf(frames)]).toEqual([lastSequence + 1, ["new"]]);
  }
});
