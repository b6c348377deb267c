import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { nextCheck } from "../../src/store/archive/format.js";
import { chunksOf, paramsOf, parseLines, selected, steps, textPrompt, updatesOf } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { waitFor } from "../support/wait.js";
import { CONTROL, HOSTILE, output, recordSession, saved } from "./recorded.js";

const SAID = ["Hel", `lo ${HOSTILE}world. `, "permission: allow_once", "heard: second"];

async function replayClient(box, recordedId, protocolVersion, { speed = "0", args = [], ...options } = {}) {
  const child = box.spawn(["replay", recordedId, "--speed", speed, ...args], options);
  const stderr = readText(child.stderr);
  const seen = [];
  createInterface({ input: child.stdout }).on("line", (line) => seen.push(JSON.parse(line)));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const next = (method) => waitFor(() => seen.find((message) => message.method === method));
  let calls = 0;
  function call(method, params) {
    const id = `call-${calls++}`;
    send({ id, method, params });
    return waitFor(() => seen.find((message) => message.id === id));
  }
  const version = (await call("initialize", { protocolVersion })).result.protocolVersion;
  const { sessionId, ...offers } = (await call("session/new", { cwd: "/", mcpServers: [] })).result;
  const ends = () => updatesOf(seen, "state_update").filter(({ state }) => state === "idle");
  async function turn(prompt = textPrompt("anything")) {
    const before = ends().length;
    const { result, error } = await call("session/prompt", { sessionId, prompt });
    return error ?? (version === 1 ? result : await waitFor(() => ends()[before])).stopReason;
  }
  async function finish() {
    child.stdin.end();
    return { code: (await child.exited).code, stderr: await stderr };
  }
  return { child, seen, send, next, call, turn, ends, finish, sessionId, offers, version };
}

const VERSIONS = [
  ["v1", 1, 1],
  ["v1", 2, 1],
  ["v2", 2, 2],
  ["v2", 1, 1],
];

test.each(VERSIONS)(
  "a %s recording plays turn by turn to a client that asks for version %i",
  async (engine, asked, spoken) => {
    const box = createSandbox();
    const recorded = await recordSession(await box.runtime(), engine);
    const client = await replayClient(box, recorded.sessionId, asked);
    expect(client.version).toBe(spoken);

    const first = client.turn();
    const { id } = await client.next("session/request_permission");
    expect((await client.call("no/such_method")).error.code).toBe(-32601);
    expect(chunksOf(client.seen)).toEqual(SAID.slice(0, 2));
    client.send({ id, result: selected("reject_once") });
    expect([await first, await client.turn()]).toEqual(["end_turn", "end_turn"]);
    expect(chunksOf(client.seen)).toEqual(SAID);
    expect((await client.turn()).message).toBe("the recording has no more turns");

    expect(JSON.stringify(client.seen)).not.toMatch(new RegExp(`${recorded.sessionId}|_runtime/`));
    const schema = JSON.parse(
      readFileSync(`node_modules/@agentclientprotocol/sdk/schema/v${spoken}/schema.json`, "utf8"),
    );
    const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");
    const shapes = {
      "session/update": spoken === 1 ? "SessionNotification" : "UpdateSessionNotification",
      "session/request_permission": "RequestPermissionRequest",
    };
    for (const [method, name] of Object.entries(shapes)) {
      for (const params of paramsOf(client.seen, method))
        expect(ajv.validate(`acp#/$defs/${name}`, params), JSON.stringify(params)).toBe(true);
    }
    client.child.stdin.end();
    expect((await client.child.exited).code).toBe(0);
  },
);

test.each(["v1", "v2"])(
  "on %s, a cancel skips the rest of a turn, and failures and crashes end theirs",
  async (engine) => {
    const box = createSandbox();
    const host = await box.runtime();
    const session = await host.startSession(engine);
    const asking = host.prompt(session, { permission: {} }, { say: "skipped" });
    await host.answer(await host.event("acpAgentRequest"), "allow_once");
    await asking;
    await host.prompt(session, { fail: { message: "no model" } }).catch(() => {});
    await host.prompt(session, { say: "last words" }, { exit: 1 }).catch(() => {});
    await host.event("exit");
    await host.call("start", { agentId: "again", launch: { engine } });
    await host.call("sessionLoad", { agentId: "again", sessionId: session.sessionId, cwd: box.cwd });
    await host.prompt({ ...session, agentId: "again" }, { say: "back" });

    const client = await replayClient(box, session.sessionId, 2);
    const cancelled = client.turn();
    await client.next("session/request_permission");
    client.send({ method: "session/cancel", params: { sessionId: client.sessionId } });
    expect(await cancelled).toBe("cancelled");
    expect(await client.turn()).toEqual(engine === "v1" ? expect.objectContaining({ message: "no model" }) : "error");
    expect([await client.turn(), await client.turn()]).toEqual(["cancelled", "end_turn"]);
    expect(chunksOf(client.seen)).toEqual(["last words", "back"]);
    const ends = updatesOf(client.seen, "state_update").filter(({ state }) => state === "idle");
    expect(ends).toHaveLength(engine === "v2" ? 4 : 0);
  },
);

test("pauses are played, and a cancel ends one", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  await host.prompt(session, { paced: { count: 3, intervalMs: 100 } });
  const client = await replayClient(box, session.sessionId, 1, { speed: "0.0001" });
  const turn = client.turn();
  await client.call("no/such_method");
  client.send({ method: "session/cancel", params: { sessionId: client.sessionId } });
  expect(await turn).toBe("cancelled");
  expect(chunksOf(client.seen).length).toBeLessThan(3);
});

/** A finished session's export, and a data directory that does not exist. */
async function exported(box, host, session, ...args) {
  await host.call("stop", { agentId: session.agentId });
  const text = await output(box, "export", session.sessionId, ...args);
  return { text, file: saved(box, text), nowhere: ["--data", join(box.dir, "nowhere")] };
}

async function greeting(box) {
  const host = await box.runtime();
  const session = await host.startSession("v1", { meta: { sessionId: "greeting" } });
  await host.prompt(session, { say: "hello" });
  return { host, ...(await exported(box, host, session)) };
}

test("a file plays with no journal, from its start for each session, also once it is removed", async () => {
  const box = createSandbox();
  const { text, nowhere } = await greeting(box);
  const file = saved(box, `\ufeff${text.replaceAll("\n", "\r\n")}`, "windows.jsonl");
  const client = await replayClient(box, "windows.jsonl", 1, { args: nowhere, cwd: box.dir });
  rmSync(file);
  expect(await client.turn()).toBe("end_turn");
  const { sessionId } = (await client.call("session/new", { cwd: "/", mcpServers: [] })).result;
  await client.call("session/prompt", { sessionId, prompt: [] });
  expect(chunksOf(client.seen)).toEqual(["hello", "hello"]);
  expect(await client.finish()).toEqual({ code: 0, stderr: "" });
  expect(existsSync(nowhere[1])).toBe(false);
});

test.skipIf(process.platform === "win32")("a pipe plays, and leaves no copy behind", async () => {
  const box = createSandbox();
  const { text } = await greeting(box);
  const pipe = join(box.dir, "pipe");
  execFileSync("mkfifo", [pipe]);
  const [client] = await Promise.all([replayClient(box, pipe, 1, { env: { TMPDIR: box.cwd } }), writeFile(pipe, text)]);
  await client.turn();
  expect(chunksOf(client.seen)).toEqual(["hello"]);
  expect(readdirSync(box.cwd)).toEqual([]);
});

test("an id comes before a file, and what cannot be played is refused before any answer", async () => {
  const box = createSandbox();
  const { text, nowhere } = await greeting(box);
  saved(box, "no export", "greet");
  const client = await replayClient(box, "greet", 1, { cwd: box.dir });
  expect(await client.turn()).toBe("end_turn");

  const lines = text.trimEnd().split("\n");
  saved(box, lines.slice(0, -1).join("\n"), "cut");
  saved(box, text.replace("hello", "howdy"), "edited");
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: {} })}\n`;
  for (const [args, code, message] of [
    [["cut"], 1, `cut, line ${lines.length - 1}: the file was cut short: the export's end is missing\n`],
    [["edited"], 1, /edited, line \d+: its checksum is wrong/],
    [["absent"], 1, "there is no file absent, and no session has the id absent"],
    [["absent", ...nowhere], 1, "there is no file absent, and no session has that id"],
    [["."], 1, "is a directory"],
    [["-"], 2, "stdin"],
  ]) {
    const result = await box.cli(["replay", ...args], { input, cwd: box.dir });
    expect(result).toMatchObject({ code, stdout: "" });
    expect(result.stderr).toMatch(message);
  }
});

test("recorded models are offered, and one can be chosen", async () => {
  const box = createSandbox();
  const records = parseLines((await greeting(box)).text);
  const models = { currentModelId: "big", availableModels: [{ modelId: "big", name: "Big" }] };
  records[1].offers.models = models;
  let check = 0;
  const lines = records.map(({ check: _, ...record }) => {
    check = nextCheck(check, record);
    return JSON.stringify({ ...record, check });
  });
  const { offers, call, sessionId } = await replayClient(box, saved(box, lines.join("\n")), 1);
  expect(offers.models).toEqual(models);
  expect((await call("session/set_model", { sessionId, modelId: "big" })).result).toEqual({});
});

test.each([
  ["v1", 1],
  ["v2", 2],
  ["v2", 1],
])("a strict replay of %s on version %i fails the turns that differ, and only those", async (engine, version) => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession(engine);
  const asking = steps({ permission: {} });
  const first = host.call("prompt", { ...session, prompt: asking });
  await host.answer(await host.event("acpAgentRequest"), "allow_once");
  await first;
  await host.call("prompt", { ...session, prompt: textPrompt("my key is hunter2, thanks") });
  const { file } = await exported(box, host, session, "--redact", "hunter2");
  async function play(answer, secondPrompt) {
    const client = await replayClient(box, file, version, { args: ["--strict"] });
    const turn = client.turn([{ _meta: { mine: 1 }, annotations: null, ...asking[0] }]);
    const { id } = await client.next("session/request_permission");
    if (answer.outcome.outcome === "cancelled")
      client.send({ method: "session/cancel", params: { sessionId: client.sessionId } });
    client.send({ id, result: { ...answer, _meta: { mine: 2 } } });
    const ends = [await turn, await client.turn(textPrompt(secondPrompt))];
    const [answerError] = version === 1 ? ends : client.ends().map(({ error }) => error);
    return { ends, answerError, said: chunksOf(client.seen), ...(await client.finish()) };
  }

  const same = await play(selected("allow_once"), "my key is another, thanks");
  expect(same).toMatchObject({ ends: ["end_turn", "end_turn"], code: 0, stderr: "" });
  const cancelled = await play({ outcome: { outcome: "cancelled" } }, "my key is [redacted], thanks");
  expect(cancelled).toMatchObject({ ends: ["cancelled", "end_turn"], code: 0, stderr: "" });

  const other = await play(selected("reject_once"), `my key is lost${HOSTILE}`);
  expect(other).toMatchObject({ said: [], code: 1 });
  expect(other.answerError.message).toMatch(
    /^in turn 1, .*request_permission.*recorded .*allow_once.*received .*reject_once/,
  );
  expect(other.ends[1].message).toMatch(/^in turn 2, the prompt .*recorded .*thanks.*received .*lost/);
  expect(other.stderr).toBe(`acp-runtime: ${other.answerError.message}\nacp-runtime: ${other.ends[1].message}\n`);
  expect(other.stderr).not.toMatch(CONTROL);
});

test("a strict replay compares what a client's services give, but not the ids that it makes up", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession("v1");
  const missing = { error: { code: -32002, message: "no such file" } };
  const exchanges = [
    // The method, the recorded answer, one that passes and one that does not.
    ["terminal/create", { result: { terminalId: "a" } }, { result: { terminalId: "b" } }, missing],
    ["terminal/output", { result: { output: "1" } }, { result: { output: "12" } }, missing],
    ["fs/write_text_file", { result: null }, { result: {} }, missing],
    ["fs/read_text_file", { result: { content: "x" } }, { result: { content: "x" } }, { result: { content: "y" } }],
    ["fs/read_text_file", missing, { error: { code: -32002, message: "gone" } }, { error: { code: 1, message: "" } }],
  ];
  for (const [id, [method, recorded]] of exchanges.entries()) {
    const turn = host.prompt(session, { request: { id: `r${id}`, method } });
    await host.event("acpAgentRequest", (event) => JSON.stringify(event).includes(`"r${id}"`));
    await host.call("send", {
      agentId: session.agentId,
      line: JSON.stringify({ jsonrpc: "2.0", id: `r${id}`, ...recorded }),
    });
    await turn;
  }
  for (const isSame of [true, false]) {
    const client = await replayClient(box, session.sessionId, 1, { args: ["--strict"] });
    for (const [id, [method, , same, other]] of exchanges.entries()) {
      const turn = client.turn(steps({ request: { id: `r${id}`, method } }));
      await waitFor(() => client.seen.find((message) => message.id === id));
      client.send({ id, ...(isSame ? same : other) });
      expect((await turn).message ?? "passed").toMatch(isSame ? "passed" : `the answer to ${method} differs`);
    }
    if (isSame) await client.turn();
    const { code, stderr } = await client.finish();
    expect([code, stderr.includes("no more turns")]).toEqual([1, isSame]);
  }
});
