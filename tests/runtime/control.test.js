// Options, answers and shared calls, by a host that owns no agent.
import { expect, test } from "vitest";
import {
  elicitation,
  failure,
  invalid,
  ownRig,
  question,
  range,
  refused,
  sharedRig,
  textPrompt,
  toolCall,
  toolUpdate,
} from "./rig/index.js";

const rig = sharedRig();
const select = (id, currentValue, options, more) => ({ id, name: id, type: "select", currentValue, options, ...more });
const values = (...names) => names.map((value) => ({ value, name: value.toUpperCase() }));
const OFFERS = {
  configOptions: [
    select("effort", "low", [{ group: "g", name: "G", options: values("low", "high") }], { category: "thought_level" }),
    { id: "fast", name: "Fast", type: "boolean", currentValue: false },
  ],
  modes: { currentModeId: "ask", availableModes: [{ id: "ask", name: "Ask" }, { id: "code" }] },
  models: {
    currentModelId: "a",
    availableModels: [
      { modelId: "a", name: "A" },
      { modelId: "b", name: "B" },
    ],
  },
};

async function offering(offers, version = 1) {
  const agent = await rig.bare(version);
  const opened = agent.call("sessionNew");
  await agent.serve("session/new", { sessionId: agent.sessionId, ...offers });
  await opened;
  return agent;
}
const chosen = async (agent) => Object.fromEntries((await agent.details()).options.map(({ id, value }) => [id, value]));

test("three dialects have one shape, and a config option outranks the older two", async () => {
  expect((await (await offering(OFFERS)).details()).options).toEqual([
    { id: "effort", name: "effort", category: "thought_level", value: "low", choices: values("low", "high") },
    {
      id: "fast",
      name: "Fast",
      category: null,
      value: false,
      choices: [
        { value: true, name: "On" },
        { value: false, name: "Off" },
      ],
    },
    {
      id: "mode",
      name: "Mode",
      category: "mode",
      value: "ask",
      choices: [
        { value: "ask", name: "Ask" },
        { value: "code", name: "code" },
      ],
    },
    { id: "model", name: "Model", category: "model", value: "a", choices: values("a", "b") },
  ]);
  const configOptions = [select("llm", "x", values("x"), { category: "model" }), null, { name: "no id" }];
  expect(await chosen(await offering({ ...OFFERS, configOptions }))).toEqual({ llm: "x", mode: "ask" });
});

test.each([
  [1, "model", "b", "session/set_model", { modelId: "b" }, { model: "b" }],
  [1, "mode", "code", "session/set_mode", { modeId: "code" }, { mode: "code" }],
  [1, "thought_level", "high", "session/set_config_option", { configId: "effort", value: "high" }, { effort: "high" }],
  [
    2,
    "effort",
    "high",
    "session/set_config_option",
    { configId: "effort", type: "id", value: "high" },
    { effort: "high" },
  ],
  [1, "fast", "true", "session/set_config_option", { configId: "fast", type: "boolean", value: true }, { fast: true }],
])(
  "on ACP %i, %s is set in its own dialect, awake or asleep",
  async (version, option, value, method, params, shown) => {
    const other = await rig.connect();
    for (const isAsleep of [false, true]) {
      const agent = await offering(OFFERS, version);
      const { sessionId } = agent;
      await agent.runTurn();
      if (isAsleep) await agent.die();
      const set = other.call("setOption", { sessionId, option, value });
      if (isAsleep) {
        await set;
        expect(await chosen(agent)).toMatchObject(shown);
        void agent.call("deliver", { prompt: textPrompt("wake") });
        await agent.serve("session/resume", OFFERS);
      }
      expect((await agent.serve(method, {})).params).toEqual({ sessionId, ...params });
      await (isAsleep ? agent.next("session/prompt") : set);
      expect(await chosen(agent)).toMatchObject(shown);
      expect((await agent.details()).owner).toBe("stdio");
    }
  },
);

test("an option that is not offered, or that the agent refuses, changes nothing", async () => {
  const agent = await offering(OFFERS);
  await invalid(agent.call("setOption", { option: "colour", value: "red" }), "effort, fast, mode, model");
  await invalid(agent.call("setOption", { option: "model", value: "c" }), "a, b");
  const set = agent.call("setOption", { option: "model", value: "b" });
  agent.write(failure((await agent.next("session/set_model")).id));
  await expect(set).rejects.toMatchObject({ source: "agent" });
  expect((await chosen(agent)).model).toBe("a");
});

test("an option that is set as its agent dies, or during a wake, is not lost", async () => {
  const agent = await offering(OFFERS);
  await agent.runTurn();
  const set = agent.call("setOption", { option: "model", value: "b" });
  await agent.next("session/set_model");
  await Promise.all([agent.die(), set]);
  const calls = [agent.call("recover"), agent.call("setOption", { option: "mode", value: "code" })];
  await agent.serve("session/resume", OFFERS);
  await agent.serve("session/set_model", {});
  await agent.serve("session/set_mode", {});
  await Promise.all(calls);
  expect(await chosen(agent)).toMatchObject({ model: "b", mode: "code" });
});

test("a request is listed with its whole tool call, however long ago that began, and answered once", async () => {
  const [agent, other] = [await rig.puppet(), await rig.connect()];
  const { sessionId } = agent;
  await agent.beginTurn();
  const rawInput = { command: "make" };
  await agent.tell(
    toolCall("t", { title: "Build", kind: "execute" }),
    toolUpdate("t", { rawInput }),
    ...range(40).map((index) => toolCall(`later-${index}`)),
    question(1),
    { id: 2, method: "fs/read_text_file" },
    elicitation(3),
  );
  const [permission, form, ...rest] = await other.call("openRequests", { sessionId });
  expect([permission, form, rest]).toMatchObject([
    { sessionId, title: "Build", toolCall: { toolCallId: "t", kind: "execute", rawInput }, params: { sessionId } },
    { method: "elicitation/create", title: "Which?", toolCall: null, options: null },
    [],
  ]);
  const answer = ({ sequence }, given) => other.call("answer", { sessionId, sequence, ...given });
  await invalid(answer(permission, { optionId: "maybe" }), "allow_always, allow_once");
  await invalid(answer(permission, { result: { outcome: { outcome: "selected", optionId: "maybe" } } }), "optionId");
  await invalid(answer(form, { optionId: "allow_once" }), "accept, decline, cancel");
  await refused(answer({ sequence: permission.sequence + 1 }, { result: {} }), "request_not_open");
  await answer(permission, { optionId: "allow_once" });
  await refused(answer(permission, { optionId: "reject_once" }), "request_not_open");
  await answer(form, { result: { action: "accept", content: { a: 1 } } });
  expect([(await agent.answerTo(1)).result, (await agent.answerTo(3)).result]).toEqual([
    { outcome: { outcome: "selected", optionId: "allow_once" } },
    { action: "accept", content: { a: 1 } },
  ]);
  expect(await other.call("openRequests", { sessionId })).toEqual([]);
  await refused(other.call("openRequests", { sessionId: "absent" }), "unknown_session");
});

test("a session's requests include its subagents', and no other session's", async () => {
  const [agent, stranger] = [await rig.puppet(), await rig.puppet()];
  await stranger.tell(question(1));
  const child = `${agent.sessionId}-child`;
  await agent.tell({ sessionUpdate: "subagent_update", sessionId: child }, question(1, { sessionId: child }));
  expect(await agent.call("openRequests")).toMatchObject([{ sessionId: child }]);
  await refused(agent.call("stopSession", { sessionId: child, shared: true }), "not_owner");
});

test("shared calls take no agent over, and a shared stop ends nobody else's work", async () => {
  const [agent, other] = [await rig.puppet(), await rig.connect()];
  const shared = (method, params) => other.call(method, { sessionId: agent.sessionId, shared: true, ...params });
  await agent.runTurn();
  await shared("pause", { paused: true });
  await shared("configureSession", { labels: { a: "b" } });
  expect(await shared("recover")).toMatchObject({ mode: "live" });
  await refused(shared("stopSession"), "not_owner");
  expect(await agent.details()).toMatchObject({ owner: "stdio", labels: { a: "b" } });

  const second = agent.call("sessionNew");
  await agent.serve("session/new", { sessionId: `${agent.sessionId}-2` });
  await second;
  await agent.call("releaseSession");
  await refused(shared("stopSession"), "not_owner");
  await shared("deliver", { prompt: textPrompt("later") });
  await agent.die();
  await shared("pause", { paused: false });
  await agent.serve("session/resume", {});
  await agent.next("session/prompt");
  expect((await agent.details()).owner).toBe("");
  await shared("stopSession");
  expect((await agent.details()).agentId).toBe(null);
});

test("a host's title outranks the agent's, until it is emptied", async () => {
  const agent = await rig.puppet();
  const titleAfter = async (title) => {
    await agent.tell({ sessionUpdate: "session_info_update", title });
    return (await agent.details()).title;
  };
  await agent.call("setSessionTitle", { title: "mine" });
  expect(await titleAfter("theirs")).toBe("mine");
  await agent.call("setSessionTitle", { title: "" });
  expect(await titleAfter("theirs")).toBe("theirs");
});

test("the first prompt is the first that ran, without the context in front of it", async () => {
  const agent = await rig.puppet();
  const deliver = (text, params) => agent.call("deliver", { prompt: textPrompt(text), deliveryId: text, ...params });
  await agent.call("pause", { paused: true });
  await deliver("context", { mode: "passive" });
  for (const text of ["withdrawn", "😀".repeat(300), "second"]) await deliver(text);
  await agent.call("withdraw", { deliveryId: "withdrawn" });
  expect((await agent.details()).firstPrompt).toBe(null);
  await agent.call("pause", { paused: false });
  await (await agent.nextTurn()).finish();
  await agent.nextTurn();
  expect((await agent.details()).firstPrompt).toBe("😀".repeat(200));
});

test("sessions are found by text and by time, among more than one slice of a scan holds", async () => {
  const { host } = await ownRig();
  const { agentId, sessionId: titled } = await host.startSession("v1");
  const open = async (cwd) => (await host.call("sessionNew", { agentId, cwd })).sessionId;
  const [placed, prompted] = [await open("/home/Über"), await open("/")];
  await host.call("setSessionTitle", { sessionId: titled, title: "ÜBERall" });
  await host.call("prompt", { agentId, sessionId: prompted, prompt: textPrompt("drüber") });
  await Promise.all(range(300).map(() => open("/other")));
  const list = (params) => host.call("listSessions", params);
  const first = await list({ text: "über", limit: 2 });
  const rows = [...first.sessions, ...(await list({ text: "über", cursor: first.nextCursor })).sessions];
  expect(rows.map(({ sessionId }) => sessionId)).toEqual([prompted, placed, titled]);
  const since = rows[0].lastActivityAt;
  expect((await list({ text: "über", since })).sessions).toMatchObject([
    { firstPrompt: "drüber", usage: { cost: null } },
  ]);
});
