import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { createSandbox, failureOf, steps, textPrompt, waitFor } from "../support/index.js";
import { remote, saidIn, sidecarSession, spawnClient } from "./setup.js";

const ownersOf = async (client) => (await client.call("agents")).map(({ owner }) => owner);

test("close stops an agent that it started, and release leaves it running", async () => {
  const { box, client, session } = await sidecarSession();
  await session[Symbol.asyncDispose]();
  expect(await ownersOf(client)).toEqual([]);
  await (await client.startSession({ engine: "v1", cwd: box.cwd })).release();
  expect(await ownersOf(client)).toEqual([""]);
});

test("close leaves an agent that another window took, and that window's close releases it", async () => {
  const { client, session } = await sidecarSession({ owner: "left" });
  const options = { owner: "right", ifOwner: "stdio:other" };
  expect(await failureOf(client.openSession(session.sessionId, options))).toMatchObject({ reason: "not_owner" });
  const right = await client.openSession(session.sessionId, { owner: "right" });
  expect(await failureOf(session.prompt("mine?"))).toMatchObject({ reason: "not_owner" });
  await session.close();
  expect(await ownersOf(client)).toEqual(["stdio:right"]);
  await right.close();
  expect(await ownersOf(client)).toEqual([""]);
});

test("a session that fails to start leaves no agent", async () => {
  const box = createSandbox();
  box.engines.locked = box.engine({ on: { "session/new": [{ fail: { message: "sign in" } }] } });
  const client = await spawnClient(box);
  expect(await failureOf(client.startSession({ engine: "locked", cwd: box.cwd }))).toMatchObject({
    message: "sign in",
  });
  expect(await ownersOf(client)).toEqual([]);
  expect(await failureOf(client.openSession("none"))).toMatchObject({ reason: "unknown_session" });
});

test("an agent id that is taken fails, and leaves that agent running", async () => {
  const { box, client } = await sidecarSession({ agentId: "a" });
  const again = client.startSession({ engine: "v1", cwd: box.cwd, agentId: "a" });
  expect(await failureOf(again)).toMatchObject({ reason: "agent_running" });
  expect(await ownersOf(client)).toEqual(["stdio"]);
});

test("the launch, handshake and session options reach the agent", async () => {
  const options = { launch: { env: { COLOUR: "teal" } }, capabilities: { terminal: true }, meta: { sessionId: "s" } };
  const { box, session } = await sidecarSession(options);
  expect([session.sessionId, await saidIn(session.prompt(steps({ sayEnv: "COLOUR" })))]).toEqual(["s", ["teal"]]);
  expect(box.received("initialize")[0].params.clientCapabilities).toEqual({ terminal: true });
});

test("a shared session prompts, withdraws and cancels, and the owner stays", async () => {
  const { box, host, client } = await remote();
  const { sessionId } = await host.startSession();
  const session = await client.openSession(sessionId, { shared: true });
  const [gate, canceller] = [box.gate(), new AbortController()];
  const running = session.prompt(steps(gate.step));
  const waiting = session.prompt("later", canceller);
  await gate.reached();
  canceller.abort();
  expect(await waiting).toMatchObject({ stopReason: "cancelled", lastSequence: null });
  await session.cancel();
  expect(await running).toMatchObject({ stopReason: "cancelled" });
  await session.close();
  expect(await ownersOf(client)).toEqual(["stdio"]);
});

test("deliveries wait in a paused line, where they can be seen and withdrawn", async () => {
  const { session } = await sidecarSession();
  await session.pause();
  expect(await session.deliver("drop", { deliveryId: "d" })).toEqual({ deliveryId: "d", turnState: "queued" });
  expect(await session.queue()).toMatchObject({ paused: true, items: [{ prompt: textPrompt("drop") }] });
  expect([await session.withdraw("d"), await session.withdraw("d")]).toEqual([true, false]);
  await session.deliver("context", { mode: "passive" });
  const turn = session.prompt("question");
  await session.pause(false);
  expect(await saidIn(turn)).toEqual(["heard: context + question"]);
});

test("a steer shows in the turn that it entered", async () => {
  const { box, session } = await sidecarSession({ engine: "steerable" });
  const gate = box.gate();
  const turn = session.prompt(steps(gate.step));
  await gate.reached();
  expect(await session.deliver(steps({ say: "turned" }), { mode: "steer" })).toMatchObject({ turnState: "steered" });
  await waitFor(() => box.received("_session/steering").length > 0);
  gate.open();
  expect(await saidIn(turn)).toEqual(["turned"]);
});

test("configure, checkpoint, stop, recover and quiesce", async () => {
  const { client, session } = await sidecarSession();
  await session.configure({ labels: { team: "a" }, budget: { maxCost: 1 } });
  const { lastSequence } = await session.prompt("one");
  expect(await session.get()).toMatchObject({ state: "done", labels: { team: "a" }, budget: { maxCost: 1 } });
  expect(await session.checkpoint()).toMatchObject({ guarantee: "native", lastSequence });
  await session.stop();
  expect(await session.recover()).toMatchObject({ mode: "native", sessionId: session.sessionId });
  expect(await client.quiesce(1000)).toEqual({ interrupted: [] });
  expect(await failureOf(session.prompt("two"))).toMatchObject({ reason: "quiescing" });
});

test("a handoff gives a session to open", async () => {
  const { client, session } = await sidecarSession({ engine: "amnesiac" });
  await session.prompt("remember teal");
  await session.stop();
  expect(await failureOf(session.prompt("again"))).toMatchObject({ reason: "cannot_resume" });
  const next = await client.openSession((await session.recover({ handoff: true })).sessionId);
  expect((await saidIn(next.prompt("which colour?"))).join("")).toMatch(/remember teal.*which colour/s);
});

test("a handshake with the host's own details falls back to version 1", async () => {
  const box = createSandbox();
  box.engines.keeper = {
    command: process.execPath,
    args: [fileURLToPath(new URL("../endpoint/keeper.js", import.meta.url))],
  };
  const client = await spawnClient(box);
  const session = await client.startSession({ engine: "keeper", cwd: box.cwd, info: { name: "app", version: "1" } });
  expect(await session.get()).toMatchObject({ protocolVersion: 1 });
});
