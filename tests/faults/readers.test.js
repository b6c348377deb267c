import { expect, test } from "vitest";
import { chunksOf, createSandbox, failureOf, waitFor } from "../support/index.js";

/** With all events on, these are several times the 16 MiB that may wait for a connection. */
const FLOOD_FRAMES = 60_000;
const QUIET = { validate: false, keepEvents: false };

/** Counts what a host is told, without keeping it. */
function tally(host) {
  const seen = { chunks: 0, dropped: 0 };
  host.on("acpNotification", (event) => (seen.chunks += chunksOf([event]).length));
  host.on("lagged", ({ dropped }) => (seen.dropped += dropped));
  return seen;
}

test("an owner that reads slowly slows its agent, and loses nothing", async () => {
  const host = await createSandbox().runtime(QUIET);
  const session = await host.startSession();
  const seen = tally(host);
  const { stdout } = host.child;
  stdout.on("data", () => stdout.pause() && setTimeout(() => stdout.resume(), 3));
  await host.prompt(session, { flood: FLOOD_FRAMES });
  expect(seen).toEqual({ chunks: FLOOD_FRAMES, dropped: 0 });
});

test("an owner that stops reading holds nothing up, is told, and gets its response, the exit and the last state", async () => {
  const box = createSandbox();
  const host = await box.runtime({ ...QUIET, listen: ["unix"] });
  const observer = await box.connect(host.path);
  await observer.call("subscribe", { events: ["exit"] });
  const session = await host.startSession();
  const seen = tally(host);
  host
    .on("exit", ({ code }) => (seen.code = code))
    .on("runStates", ({ sessions }) => (seen.state = sessions[0]?.state));
  host.child.stdout.pause();
  const turn = host.prompt(session, { flood: FLOOD_FRAMES }, { exit: 4 });
  await observer.event("exit");
  host.child.stdout.resume();
  expect((await failureOf(turn)).data).toMatchObject({ code: 4 });
  await waitFor(() => seen.dropped > 0 && seen.code === 4 && seen.state === "requires_action");
  expect(seen.chunks).toBeLessThan(FLOOD_FRAMES);
  expect(chunksOf(await host.journal(session.sessionId))).toHaveLength(FLOOD_FRAMES);
});

test("a stalled bystander lags on a unix socket and is closed on a WebSocket, at no cost to the owner", async () => {
  const box = createSandbox();
  const host = await box.runtime({ ...QUIET, listen: ["unix", "ws"] });
  const [local, web] = [await box.connect(host.path, QUIET), await box.connect(host.url, QUIET)];
  const [seen, seenLocally] = [tally(host), tally(local)];
  web.socket.on("close", (code) => (web.closeCode = code));
  const session = await host.startSession();
  for (const { socket } of [local, web]) socket.pause();
  await host.prompt(session, { flood: FLOOD_FRAMES });
  expect(seen).toEqual({ chunks: FLOOD_FRAMES, dropped: 0 });
  for (const { socket } of [local, web]) socket.resume();
  await waitFor(() => seenLocally.dropped > 0 && web.closeCode);
  expect(web.closeCode).toBe(1013);
});

test("a stdout that nobody reads does not hold up the exit", async () => {
  const box = createSandbox();
  const host = await box.runtime(QUIET);
  const session = await host.startSession();
  const gate = box.gate();
  host.child.stdout.pause();
  host.prompt(session, { flood: 10_000 }, gate.step);
  await gate.reached();
  expect(await host.kill("SIGTERM")).toEqual({ code: 0, signal: null });
});

test("a stderr that nobody reads blocks neither the runtime nor its exit", async () => {
  const box = createSandbox();
  box.engines.brief = { command: process.execPath, args: ["--version"] };
  const host = await box.runtime({ args: ["--log-level", "debug"] });
  host.child.stderr.pause();
  // Each agent is logged under its id, so these are more than the pipe holds.
  for (let round = 0; round < 20; round++) {
    const agentId = `${round} `.repeat(20_000);
    await host.call("start", { agentId, launch: { engine: "brief" } });
    await host.event("exit", (event) => event.agentId === agentId);
  }
  expect(await host.prompt(await host.startSession(), { say: "fine" })).toMatchObject({ stopReason: "end_turn" });
  expect(host.child.stderr.readableLength).toBeGreaterThanOrEqual(host.child.stderr.readableHighWaterMark);
  expect(await host.kill("SIGTERM")).toEqual({ code: 0, signal: null });
});
