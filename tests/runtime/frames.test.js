import { expect, test } from "vitest";
import { failure, failureOf, invalid, refused, sharedRig, steps, waitFor } from "./rig/index.js";

const rig = sharedRig();

function responseTo(line) {
  rig.host.writeLine(line);
  return waitFor(() => rig.host.strays.shift(), `a response to ${line}`);
}

test.each([0, -1, 1.5, Number.MAX_SAFE_INTEGER, "", "0", "__proto__", '"\n\u2028😀'])(
  "the id %j comes back as it was",
  async (id) => {
    expect(await responseTo(JSON.stringify({ id, method: "ping" }))).toEqual({ id, result: "pong", error: null });
  },
);

test.each([
  ["CRLF", '{"id":1,"method":"ping"}\r'],
  ["a byte-order mark", '\ufeff{"id":1,"method":"ping"}'],
  ["blank lines", '\n \t\r\n{"id":1,"method":"ping"}'],
  ["a jsonrpc key", '{"jsonrpc":"2.0","id":1,"method":"ping"}'],
  ["null params", '{"id":1,"method":"ping","params":null}'],
  ["null and unknown params", '{"id":1,"method":"ping","params":{"owner":null,"novel":[1]}}'],
])("a request may have %s", async (_, line) => {
  expect(await responseTo(line)).toEqual({ id: 1, result: "pong", error: null });
});

test.each([
  ["{not json", 0],
  ["null", 0],
  ['[{"id":1,"method":"ping"}]', 0],
  ['{"method":"ping"}', 0],
  ['{"id":{},"method":"ping"}', 0],
  ['{"params":{"id":9},"id":"cut","method":"pi', "cut"],
  ['{"id":5}', 5],
  ['{"id":5,"method":"ping","params":[]}', 5],
])("the unreadable line %s is answered under %j", async (line, id) => {
  const error = { code: -32602, message: expect.stringMatching(/^invalid params: /), data: null, source: "runtime" };
  expect(await responseTo(line)).toEqual({ id, result: null, error });
});

test.each(["nothing", "setSlowMode", "constructor", "__proto__"])("%s is no method", async (method) => {
  const { code, message, data } = await failureOf(rig.host.call(method));
  expect([code, message, data]).toEqual([-32601, `unknown runtime method ${method}`, null]);
});

test.each([
  ["agentId", "start", { agentId: null, launch: { engine: "v1" } }],
  ["launch.engine", "start", { agentId: "a", launch: {} }],
  ["launch.args", "start", { agentId: "a", launch: { engine: "v1", args: [1] } }],
  ["prompt", "prompt", { agentId: "a", sessionId: "s", prompt: "text" }],
  ["afterSequence", "sessionEvents", { sessionId: "s", afterSequence: 0.5 }],
  ["queue", "cancel", { agentId: "a", sessionId: "s", queue: "drop" }],
  ["owner", "ping", { owner: 1 }],
])("a bad %s is named", (field, method, params) => invalid(rig.host.call(method, params), field));

test("an optional param that is null is absent, in a launch too", async () => {
  const launch = { cwd: null, args: null, env: null, envRemove: null, provider: null, providerConfig: null };
  const session = await rig.host.startSession("v1", { launch, owner: null, mcpServers: null, meta: null, extra: null });
  expect(await rig.host.call("prompt", { ...session, prompt: steps(), meta: null })).toMatchObject({
    stopReason: "end_turn",
  });
  expect(rig.box.received("session/new").at(-1).params).toEqual({ cwd: rig.box.cwd, mcpServers: [] });
});

test("info, version and modules describe the runtime, and provider adapters are refused by name", async () => {
  const { host } = rig;
  const { version, protocol, journalId } = await host.event("ready");
  expect(await host.call("info")).toMatchObject({
    version,
    protocol,
    journalId,
    pid: host.child.pid,
    connection: "stdio",
  });
  expect([await host.call("version"), await host.call("modules")]).toEqual([version, []]);
  const launch = { engine: "v1", providerConfig: {} };
  expect((await refused(host.call("start", { agentId: "p", launch }), "unsupported")).message).toContain(
    "providerConfig",
  );
});

test("an agent's error passes through, and says whose it is", async () => {
  const agent = await rig.puppet();
  const calls = [1, 2].map((id) => agent.call("acpRequest", { id, method: "_x" }));
  await agent.next("_x").then(() => agent.next("_x"));
  await agent.tell({ id: 2, error: { code: -32000, message: "Sign in", data: [0] } }, failure(1));
  await expect(calls[0]).rejects.toMatchObject({ code: -32603, message: "no", data: null, source: "agent" });
  await expect(calls[1]).rejects.toMatchObject({ code: -32000, message: "Sign in", data: [0], source: "agent" });
});

test("requests sent without waiting start in order", async () => {
  const session = { agentId: "eager", sessionId: "eager", cwd: "/" };
  const calls = [
    ["start", { launch: { engine: "v2" } }],
    ["sessionNew", { meta: { sessionId: "eager" } }],
    ["acpNotify", { method: "_first" }],
    ["prompt", { prompt: steps({ untilCancelled: true }) }],
    ["cancel"],
  ].map(([method, params]) => rig.host.call(method, { ...session, ...params }));
  expect((await Promise.all(calls))[3]).toMatchObject({ stopReason: "cancelled" });
  const methods = rig.box.received().map(({ method }) => method);
  expect(methods.slice(-5)).toEqual(["initialize", "session/new", "_first", "session/prompt", "session/cancel"]);
});

test("requests that share an id get a response each", async () => {
  const line = '{"id":"twin","method":"agents"}';
  rig.host.writeLine(`${line}\n${line}`);
  await waitFor(() => rig.host.strays.length === 2);
  expect(rig.host.strays.splice(0).map(({ id }) => id)).toEqual(["twin", "twin"]);
});
