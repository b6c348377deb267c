import { spawnSync } from "node:child_process";
import { needsSignIn } from "acp-runtime/client";
import { describe, expect, test } from "vitest";
import { createSandbox, failureOf, steps, waitFor } from "../support/index.js";
import { spawnClient } from "./setup.js";

const RIGHT_KEY = { id: "key", meta: { key: "right" } };

async function setUp(protocol, signIn = "session/new") {
  const box = createSandbox();
  box.engines.locked = box.engine({ protocol, signIn });
  const client = await spawnClient(box);
  const start = (onAuthenticate) => client.startSession({ engine: "locked", cwd: box.cwd, onAuthenticate });
  return { box, client, start };
}

function inTerminal({ methods }) {
  const { id, terminal } = methods.find((method) => method.terminal);
  expect(spawnSync(terminal.command, terminal.args, { env: terminal.env, cwd: terminal.cwd }).status).toBe(0);
  return id;
}

describe.each([1, 2])("on ACP %i", (protocol) => {
  test("the handler is asked again after a wrong key, and told why", async () => {
    const { start } = await setUp(protocol);
    const asked = [];
    const session = await start(({ methods, error, attempt }) => {
      asked.push([attempt, error.message, methods.map(({ id, name }) => `${id}: ${name}`)]);
      return attempt === 1 ? { id: "key", meta: { key: "wrong" } } : RIGHT_KEY;
    });
    const methods = ["key: API key", "login: Log in"];
    expect(asked).toEqual([
      [1, "Authentication required", methods],
      [2, "that key is wrong", methods],
    ]);
    expect((await session.prompt("hi")).output).toBe("heard: hi");
  });

  test("a sign-in in a terminal is the engine's own command, after which one new agent goes on", async () => {
    const { box, client, start } = await setUp(protocol);
    const session = await start(inTerminal);
    expect((await session.prompt("hi")).output).toBe("heard: hi");
    expect(await client.call("agents")).toHaveLength(1);
    expect([...box.received("authenticate"), ...box.received("auth/login")]).toEqual([]);
  });

  test.each([
    ["a key", () => RIGHT_KEY],
    ["a terminal", inTerminal],
  ])("an agent that asks only at a prompt is signed in by %s", async (_, handler) => {
    const { start } = await setUp(protocol, "session/prompt");
    const session = await start(handler);
    expect(needsSignIn(await failureOf(session.prompt("too early")))).toBe(true);
    await session.signIn(handler);
    expect((await session.prompt("again")).output).toBe("heard: again");
  });

  test.each([
    ["a key", ({ attempt }) => (attempt === 1 ? "key" : RIGHT_KEY)],
    ["a terminal", inTerminal],
  ])("a stored session that cannot be reopened without one is signed in by %s", async (_, handler) => {
    const { client, start } = await setUp(protocol, "session/resume");
    const session = await start(handler);
    await session.prompt("yesterday");
    await session.setOption("model", "large");
    await session.stop();
    expect(needsSignIn(await failureOf(session.prompt("too early")))).toBe(true);
    await session.signIn(handler);
    expect((await session.prompt(steps({ saySettings: true }))).output).toContain("large");
    expect(await client.call("agents")).toHaveLength(1);
    await session.stop();
    expect((await session.prompt("later")).output).toBe("heard: later");
  });
});

test("a key that the runtime forgot at its restart is asked for again", async () => {
  const { box, client, start } = await setUp(1, "session/prompt");
  const before = await start(() => null);
  await before.signIn(() => RIGHT_KEY);
  await before.prompt("yesterday");
  await client.close();
  const session = await (await spawnClient(box)).openSession(before.sessionId);
  expect(needsSignIn(await failureOf(session.prompt("too early")))).toBe(true);
  await session.signIn(() => RIGHT_KEY);
  expect((await session.prompt("today")).output).toBe("heard: today");
});

test("a shared session signs in an agent that nobody owns, and a live agent refuses `signIn`", async () => {
  const { box, client } = await setUp(1, "session/prompt");
  const { sessionId } = await client.createSession({ engine: "locked", cwd: box.cwd });
  const session = await client.openSession(sessionId, { shared: true });
  expect(needsSignIn(await failureOf(session.prompt("too early")))).toBe(true);
  expect(await failureOf(session.recover({ signIn: { methodId: "key" } }))).toMatchObject({ code: -32602 });
  await session.signIn(() => RIGHT_KEY);
  expect((await session.prompt("again")).output).toBe("heard: again");
});

test("a sign-in in a terminal may take longer than the agent may be idle", async () => {
  const { box, client } = await setUp(1);
  async function onAuthenticate(request) {
    await waitFor(async () => (await client.call("agents")).length === 0);
    return inTerminal(request);
  }
  const launch = { idleTimeoutSeconds: 1 };
  const session = await client.startSession({ engine: "locked", cwd: box.cwd, launch, onAuthenticate });
  expect((await session.prompt("hi")).output).toBe("heard: hi");
});

test.each([
  ["gives up", () => null, /Authentication required/],
  ["throws", () => Promise.reject(new Error("dialog closed")), /dialog closed/],
  ["names no method of the agent's", () => "sso", /"sso" is none of \["key","login"\]/],
  ["never gets it right", () => "key", /that key is wrong/],
  ["says that a terminal succeeded when it did not", () => "login", /Authentication required/],
  ["is missing", undefined, /Authentication required/],
])("a handler that %s leaves no agent and no session", async (_, handler, message) => {
  const { client, start } = await setUp(1);
  expect((await failureOf(start(handler))).message).toMatch(message);
  expect([await client.call("agents"), (await client.call("listSessions")).sessions]).toEqual([[], []]);
});

test("a key holds after a stop, and is not stored", async () => {
  const { box, client, start } = await setUp(1, "session/prompt");
  const session = await start(() => null);
  await session.signIn(() => RIGHT_KEY);
  await session.stop();
  expect((await session.prompt("later")).output).toBe("heard: later");
  await waitFor(() => box.received("authenticate").length === 2);
  await client.close();
  expect((await box.cli(["export", session.sessionId])).stdout).not.toContain('"right"');
});

test("only an agent's owner gets the command, and only of a terminal sign-in", async () => {
  const { client } = await setUp(1);
  const agentId = "locked";
  await client.call("start", { agentId, launch: { engine: "locked" } });
  await client.call("initialize", { agentId, capabilities: { auth: { terminal: true } } });
  const ask = (params) => failureOf(client.call("signInCommand", { agentId, ...params }));
  expect(await ask({ methodId: "key" })).toMatchObject({ code: -32602 });
  expect(await ask({ methodId: "login", owner: "other" })).toMatchObject({ reason: "not_owner" });
});
