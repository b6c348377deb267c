import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf, failureOf, steps, waitFor } from "../support/index.js";
import { collect, remote, saidIn } from "./setup.js";

test("100 cuts at random bytes in a 100,000-frame turn cost no frame and repeat none", {
  timeout: 180_000,
}, async () => {
  const { box, proxy, start } = await remote();
  // A thousand frames are more than 200,000 bytes. The small offsets fall in handshakes.
  const offset = fc.oneof({ arbitrary: fc.nat(200_000), weight: 3 }, { arbitrary: fc.nat(2000), weight: 1 });
  const offsets = fc.sample(fc.noBias(offset), { seed: 4, numRuns: 100 });
  const gates = offsets.map((_, index) => box.gate(`gate-${index}`));
  const session = await start();
  const turn = session.prompt(steps(...gates.flatMap((gate) => [gate.step, { flood: 1000 }])));
  const received = collect(turn.frames());
  for (const [index, bytes] of offsets.entries()) {
    proxy.cutAfterBytes(bytes);
    gates[index].open();
    await waitFor(() => proxy.cuts > index, `cut ${index}`);
  }
  const frames = await received;
  expect(frames.findIndex(({ sequence }, index) => sequence !== frames[0].sequence + index)).toBe(-1);
  const chunks = chunksOf(frames);
  expect([chunks.length, chunks.findIndex((text, index) => text !== `${index % 1000} `)]).toEqual([100_000, -1]);
  expect(await turn).toMatchObject({ stopReason: "end_turn", lastSequence: frames.at(-1).sequence });
  expect([proxy.cuts, box.received("session/prompt").length]).toEqual([100, 1]);
});

test("calls fail with -32001 in flight and while the link is down, and listeners stay", async () => {
  const { box, client, start, goDown, comeBack } = await remote();
  const [states, exits, gate] = [[], [], box.gate()];
  client.on("link", ({ state }) => state === states.at(-1) || states.push(state));
  client.on("exit", ({ agentId }) => exits.push(agentId));
  const session = await start({ agentId: "a" });
  const inFlight = failureOf(client.call("prompt", { ...session, agentId: "a", prompt: steps(gate.step) }));
  await gate.reached();
  await goDown();
  expect([(await inFlight).code, (await failureOf(client.call("ping"))).code]).toEqual([-32001, -32001]);
  await comeBack();
  await session.stop();
  await client.close();
  expect([states, exits]).toEqual([["reconnecting", "connected", "closed"], ["a"]]);
});

test("the delay doubles up to its limit, and the client closes after the last attempt", async () => {
  const { client, proxy } = await remote({ reconnect: { minDelayMs: 8, maxDelayMs: 32, maxAttempts: 5 } });
  const delays = [];
  client.on("link", ({ delayMs }) => delayMs && delays.push(delayMs));
  proxy.down();
  await waitFor(() => client.link.state === "closed");
  expect(delays).toHaveLength(5);
  for (const [index, ceiling] of [8, 16, 32, 32, 32].entries()) {
    expect(delays[index]).toSatisfy((delayMs) => ceiling / 2 <= delayMs && delayMs <= ceiling);
  }
  expect(await failureOf(client.whenConnected())).toMatchObject({ code: -32001 });
});

test("a link that goes silent is replaced, and the session is taken back from it", async () => {
  const { host, client, proxy, start } = await remote({ timeoutMs: 1000 });
  const session = await start({ owner: "window" });
  const before = client.info.connection;
  proxy.freeze();
  expect((await failureOf(client.call("ping"))).message).toMatch(/silent/);
  await client.whenConnected();
  expect(client.info.connection).not.toBe(before);
  expect(await host.runState(session.sessionId)).toMatchObject({ owner: `${client.info.connection}:window` });
});

test("only the sessions that nobody else took are taken back", async () => {
  const { host, client, start, goDown, comeBack } = await remote();
  const [kept, lost, moved] = [await start(), await start(), await start({ owner: "left" })];
  const { sessions } = await client.watchRunStates();
  await client.openSession(moved.sessionId, { owner: "right" });
  const shared = await host.startSession();
  await client.openSession(shared.sessionId, { shared: true });
  await host.call("releaseSession", shared);
  await waitFor(() => sessions.get(moved.sessionId).owner.endsWith(":right"));
  await goDown();
  await host.call("attachSession", lost);
  await comeBack();
  const owners = await Promise.all([kept, lost, moved, shared].map(({ sessionId }) => host.runState(sessionId)));
  const { connection } = client.info;
  expect(owners.map(({ owner }) => owner)).toEqual([connection, "stdio", `${connection}:right`, ""]);
});

test("a prompt whose acknowledgement is lost runs once", async () => {
  const { box, proxy, start } = await remote();
  const session = await start();
  proxy.cutBefore("turnState");
  expect(await saidIn(session.prompt("once"))).toEqual(["heard: once"]);
  await session.prompt("fence");
  expect([proxy.cuts, box.received("session/prompt").length]).toEqual([1, 2]);
});

test("a prompt that wakes its agent as the link drops runs once, and its question is asked", async () => {
  const { box, host, proxy, client, start } = await remote();
  const session = await start({ engine: "slowToWake", onPermission: () => "allow_once" });
  await session.prompt("first");
  await session.stop();
  const said = saidIn(session.prompt(steps({ permission: {} })));
  await box.gate("waking").reached();
  const before = client.info.connection;
  proxy.cut();
  await waitFor(() => client.info.connection !== before && client.link.state === "connected");
  box.gate("waking").open();
  expect(await said).toEqual(["permission: allow_once"]);
  expect(await host.call("getSession", session)).toMatchObject({ queued: 0, metrics: { turnsStarted: 2 } });
});

test("an abort while the link is down fails at once, and cancels when it is back", async () => {
  const { box, start, goDown, comeBack } = await remote();
  const [session, gate, canceller] = [await start(), box.gate(), new AbortController()];
  const turn = session.prompt(steps(gate.step), canceller);
  await gate.reached();
  await goDown();
  canceller.abort();
  expect(await failureOf(turn)).toMatchObject({ code: -32001 });
  await comeBack();
  await waitFor(async () => (await session.get()).lastStopReason === "cancelled");
});

test("a prompt made while the link is down goes when it is back, unless it was given up", async () => {
  const { box, start, goDown, comeBack } = await remote();
  const [session, closed, canceller] = [await start(), await start(), new AbortController()];
  await goDown();
  closed.prompt("closed");
  session.prompt("aborted", canceller);
  const turn = session.prompt("wanted");
  canceller.abort();
  await closed.close();
  await comeBack();
  expect(await saidIn(turn)).toEqual(["heard: wanted"]);
  expect(box.received("session/prompt").map(({ params }) => params.prompt[0].text)).toEqual(["wanted"]);
});

test("sessions closed while the link is down are stopped when it is back, unless someone took them", async () => {
  const { host, start, goDown, comeBack } = await remote();
  const [taken, left] = [await start({ agentId: "taken" }), await start({ agentId: "left" })];
  await goDown();
  await host.call("attachSession", taken);
  await Promise.all([taken.close(), left.close()]);
  await comeBack();
  await waitFor(async () => (await host.call("agentForSession", left)) === null);
  expect(await host.call("agents")).toMatchObject([{ agentId: "taken", owner: "stdio" }]);
});

test("an agent whose session was being started when the link dropped is stopped", async () => {
  const { host, client, proxy, start } = await remote();
  proxy.cutBefore("lost-session");
  expect(await failureOf(start({ meta: { sessionId: "lost-session" } }))).toMatchObject({ code: -32001 });
  await client.whenConnected();
  await waitFor(async () => (await host.call("agents")).length === 0);
});

test("a replaced journal is reported to listeners, loops, turns and watches", async () => {
  const { box, client, start, restart } = await remote();
  const [session, gate, replaced] = [await start(), box.gate(), []];
  client.on("journalReplaced", (event) => replaced.push(event));
  const previous = client.info.journalId;
  const { sessions } = await client.watchRunStates();
  const failures = [collect(client.follow(session.sessionId)), session.prompt(steps(gate.step))].map(failureOf);
  await gate.reached();
  await restart({ ACP_RUNTIME_DATA: join(box.dir, "other") });
  for (const failure of failures) expect(await failure).toMatchObject({ reason: "journal_mismatch" });
  await client.whenConnected();
  expect([replaced, sessions.size]).toEqual([[{ previous, current: client.info.journalId }], 0]);
});

test("a token that is no longer good closes the client", async () => {
  const { client, restart } = await remote();
  await restart({ ACP_RUNTIME_TOKEN: "another-token-with-full-access" });
  await waitFor(() => client.link.state === "closed");
  expect(client.link.error.data).toEqual({ status: 401 });
});

test("createSession makes one session although its answer is lost, and a shared object sets its options", async () => {
  const { box, client, goDown, comeBack } = await remote();
  const gate = box.gate();
  const { command, args } = box.engine({ on: { "session/new": [gate.step] } });
  const made = client.createSession({
    engine: "own",
    cwd: box.cwd,
    launch: { program: [command, ...args] },
    prompt: "go",
  });
  await gate.reached();
  await goDown();
  gate.open();
  await comeBack();
  const session = await client.openSession((await made).sessionId, { shared: true });
  await session.setOption("model", "large");
  expect((await session.prompt(steps({ saySettings: true }))).output).toContain("large");
  expect([box.received("session/new").length, box.received("session/prompt").length]).toEqual([1, 2]);
});
