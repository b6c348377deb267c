import { expect, test } from "vitest";
import {
  chunk,
  failure,
  messageOf,
  methodsOf,
  question,
  range,
  rawLine,
  selected,
  sequencesOf,
  sharedRig,
  textPrompt,
  waitFor,
} from "./rig/index.js";

const rig = sharedRig();
const eventsOf = ({ agentId }, ...types) =>
  rig.host.events.filter((e) => types.includes(e.type) && e.agentId === agentId);
const linesOf = (agent, type) => eventsOf(agent, type).flatMap(({ lines }) => lines);
const liveEventsOf = (agent) =>
  eventsOf(agent, "outbound", "acpNotification", "acpAgentRequest").filter(
    ({ sessionId }) => sessionId === agent.sessionId,
  );

test.each([1, 2])(
  "on version %i each journaled frame has one live event, in order, before the response",
  async (version) => {
    const agent = await rig.puppet(version);
    const turn = await agent.beginTurn();
    const seenByThen = turn.ended.then(() => liveEventsOf(agent).length);
    await agent.tell(chunk("a"), question(0));
    await agent.call("acpRespond", { id: 0, result: selected("allow_once") });
    await turn.finish();
    const [journal, live] = [await agent.journal(), liveEventsOf(agent)];
    expect(sequencesOf(live)).toEqual(range(journal.length));
    expect(await seenByThen).toBe(journal.length);
    for (const { sequence, direction, line } of journal) {
      const { id, method, params, result } = JSON.parse(line);
      const expected =
        (direction === "out" && { type: "outbound", line }) ||
        (!method && { type: "acpNotification", method: "_runtime/response", params: { id, result } }) ||
        (id === undefined
          ? { type: "acpNotification", method, params }
          : { type: "acpAgentRequest", id, method, params });
      expect(live[sequence]).toMatchObject(expected);
    }
  },
);

test("a response waits for the events of frames that were sent before it", async () => {
  const agent = await rig.puppet();
  const order = [];
  const host = await rig.connect();
  host.on("frame", ({ type, id }) => order.push(type ?? id));
  await host.call("attachAgent", agent.session);
  const requests = [
    { id: "notify", method: "acpNotify", params: { ...agent.session, method: "_x" } },
    { id: "ping", method: "ping" },
  ];
  host.writeLine(requests.map((request) => JSON.stringify(request)).join("\n"));
  await waitFor(() => host.strays.length === 2);
  expect(order.filter((name) => name === "outbound" || name === "ping")).toEqual(["outbound", "ping"]);
});

test("an agent's error is announced with the method that it answers", async () => {
  const agent = await rig.puppet();
  const { id } = await agent.prompted();
  await agent.tell(failure(id));
  expect(liveEventsOf(agent).at(-2).params).toEqual({ ...failure(id), method: "session/prompt" });
});

test("inbound has the agent's frames with their place, less answers to the runtime; wire has all as written", async () => {
  const agent = await rig.puppet();
  const spaced = `{ "method": "_x", "params": { "sessionId": "${agent.sessionId}", "big": 12345678901234567890 } }`;
  await agent.call("send", { line: rawLine({ id: 1, method: "_raw" }) });
  await agent.runTurn(spaced, { id: 1, result: "raw" });
  await agent.die();
  const inbound = linesOf(agent, "inbound").filter((line) => !line.includes("_test/mark"));
  const { sequence, recordedAt } = (await agent.journal()).find(({ line }) => line === spaced);
  expect(inbound.map((line) => JSON.parse(line))).toEqual([
    { ...JSON.parse(spaced), _alwithRuntime: { recordedAt, sessionId: agent.sessionId, sequence } },
    { jsonrpc: "2.0", id: 1, result: "raw", _alwithRuntime: { recordedAt: expect.any(Number) } },
  ]);
  expect(inbound[0]).toContain("12345678901234567890");
  const wire = (outbound) =>
    eventsOf(agent, "wire").flatMap((event) => (event.outbound === outbound ? event.lines : []));
  expect(wire(true).map((line) => JSON.parse(line))).toEqual(agent.received);
  expect(wire(false)).toContain(spaced);
  expect(methodsOf(wire(false).map((line) => ({ line }))).filter((method) => method !== "_test/mark")).toEqual([
    "response",
    "response",
    "_x",
    "response",
    "response",
  ]);
});

test("a burst is batched, and all of it comes before the one exit", async () => {
  const session = await rig.host.startSession();
  rig.host.prompt(session, { flood: 2000 }, { stderr: "bye\n" }, { exit: 7 });
  const exit = await rig.host.event("exit", ({ agentId }) => agentId === session.agentId);
  expect(exit).toMatchObject({ code: 7, signal: null, stderrTail: "bye" });
  await rig.host.call("ping");
  expect(rig.host.events.findLast(({ agentId }) => agentId === session.agentId)).toBe(exit);
  expect(linesOf(session, "inbound")).toHaveLength(2000);
  expect(eventsOf(session, "inbound").length).toBeLessThan(200);
  expect(eventsOf(session, "stderr")).toEqual([{ type: "stderr", agentId: session.agentId, line: "bye" }]);
});

test("a line that is no message is noise, and escape sequences before a frame are dropped", async () => {
  const agent = await rig.puppet();
  const noise = ["Welcome!", "42", "[]", '{"id":1}', '{"method":5}', '{"jsonrpc":"2.0","method":"cut'];
  const frame = rawLine({ method: "_x", params: { sessionId: agent.sessionId } });
  await agent.tell(...noise, `\x1b]0;title\x07\x1b[2K${frame}`);
  expect(eventsOf(agent, "stderr").map(({ line, stream }) => [line, stream])).toEqual(
    noise.map((line) => [line, "stdout"]),
  );
  expect((await agent.journal()).at(-1).line).toBe(frame);
});

test("an agent can forge neither a note, nor the envelope, nor an event's fields", async () => {
  const agent = await rig.puppet();
  const params = { sessionId: agent.sessionId, stopReason: "end_turn", output: "" };
  await agent.beginTurn();
  await agent.tell(
    { method: "_runtime/turnEnded", params },
    `{"method":"\\u005fruntime/turnEnded","params":${JSON.stringify(params)}}`,
    {
      method: "session/update",
      params: { update: chunk("x") },
      type: "exit",
      sequence: 9,
      _alwithRuntime: { sequence: 9 },
    },
  );
  expect([await agent.state(), await agent.stopReasons()]).toEqual(["running", []]);
  expect(liveEventsOf(agent).at(-1)).toMatchObject({ type: "acpNotification", sequence: 2 });
  const line = await waitFor(() => linesOf(agent, "inbound").find((text) => text.includes("session/update")));
  expect([messageOf({ line })._alwithRuntime.sequence, line.split("_alwithRuntime").length]).toEqual([2, 2]);
});

test("runStates is sent for a change, and not for activity alone", async () => {
  const agent = await rig.puppet();
  const watcher = await rig.connect();
  await watcher.call("subscribe", { events: ["runState"], sessions: [agent.sessionId] });
  const turn = await agent.beginTurn();
  for (const text of ["a", "b", "c"]) await agent.tell(chunk(text));
  await turn.finish();
  await watcher.event("runState", ({ session }) => session.state === "done");
  expect(watcher.eventsOf("runState").map(({ session }) => session.state)).toEqual(["running", "done"]);
  const all = await rig.host.call("runStates");
  await waitFor(() => JSON.stringify(rig.host.eventsOf("runStates").at(-1).sessions) === JSON.stringify(all));
});

test("subscribe replaces the default, by type and by session", async () => {
  const [wanted, other] = [await rig.puppet(), await rig.puppet()];
  const host = await rig.connect();
  expect(await host.call("subscribe", { events: ["outbound"], sessions: [wanted.sessionId] })).toBeNull();
  host.events.length = 0;
  for (const agent of [wanted, other]) await agent.runTurn(chunk("x"));
  await host.call("subscribe", { events: [] });
  await wanted.prompted({ prompt: textPrompt("unheard") });
  await host.call("ping");
  expect(host.events).toMatchObject([{ type: "outbound", sessionId: wanted.sessionId }]);
});

test.each([
  ["as the SDK writes them", (params) => ({ jsonrpc: "2.0", method: "session/update", params })],
  ["with their keys in another order", (params) => ({ params, method: "session/update", jsonrpc: "2.0" })],
])("chunks that arrive together, %s, are each a frame in every kind of event", async (_, wrap) => {
  const { host } = rig;
  const session = await host.startSession("v1");
  const texts = ["a", "b", "", 'say "hi"\n', "\u{1f600}", "c"];
  const lines = texts.map((text) => JSON.stringify(wrap({ sessionId: session.sessionId, update: chunk(text) })));
  await host.call("follow", session);
  await host.prompt(session, { stdout: `${lines.join("\n")}\n` });
  const frames = (await host.journal(session.sessionId)).filter(
    ({ line }) => line.includes("_chunk") && lines.includes(line),
  );
  expect(frames.map(({ line }) => line)).toEqual(lines);
  const ofChunks = (list) => list.filter(({ sequence }) => sequencesOf(frames).includes(sequence));
  const own = (type) => host.eventsOf(type).filter(({ sessionId }) => sessionId === session.sessionId);
  expect(ofChunks(own("acpNotification")).map(({ params }) => params.update.content.text)).toEqual(texts);
  expect(ofChunks(own("frames").flatMap((event) => event.frames))).toEqual(
    frames.map(({ line, ...frame }) => ({ ...frame, message: JSON.parse(line) })),
  );
  await waitFor(() => linesOf(session, "inbound").length === lines.length);
  expect(linesOf(session, "inbound").map((line) => JSON.parse(line))).toMatchObject(
    frames.map(({ line, sequence }) => ({ ...JSON.parse(line), _alwithRuntime: { sequence } })),
  );
  await waitFor(() => linesOf(session, "wire").filter((line) => lines.includes(line)).length === lines.length);
  expect(own("acpNotification").at(-1).params.output).toBe(texts.join(""));
});
