import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { chunksOf, paramsOf, selected, textPrompt, updatesOf } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { waitFor } from "../support/wait.js";
import { HOSTILE, recordSession } from "./recorded.js";

const SAID = ["Hel", `lo ${HOSTILE}world. `, "permission: allow_once", "heard: second"];

async function replayClient(box, recordedId, protocolVersion, speed = "0") {
  const child = box.spawn(["replay", recordedId, "--speed", speed]);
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
  const { sessionId } = (await call("session/new", { cwd: "/", mcpServers: [] })).result;
  const ends = () => updatesOf(seen, "state_update").filter(({ state }) => state === "idle");
  async function turn() {
    const before = ends().length;
    const { result, error } = await call("session/prompt", { sessionId, prompt: textPrompt("anything") });
    return error ?? (version === 1 ? result : await waitFor(() => ends()[before])).stopReason;
  }
  return { child, seen, send, next, call, turn, sessionId, version };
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
  const client = await replayClient(box, session.sessionId, 1, "0.0001");
  const turn = client.turn();
  await client.call("no/such_method");
  client.send({ method: "session/cancel", params: { sessionId: client.sessionId } });
  expect(await turn).toBe("cancelled");
  expect(chunksOf(client.seen).length).toBeLessThan(3);
});
