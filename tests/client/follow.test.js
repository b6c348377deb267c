import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSandbox, failureOf, steps, textPrompt, waitFor } from "../support/index.js";
import { collect, remote, sidecarSession, spawnClient } from "./setup.js";

async function sequencesUpTo(events, last) {
  const sequences = [];
  for await (const { frames } of events) {
    for (const { sequence } of frames) sequences.push(sequence);
    if (sequences.at(-1) >= last) break;
  }
  return sequences;
}

const isDenseFrom = (sequences, first) => sequences.every((sequence, index) => sequence === first + index);

test("loops on one session keep their own cursors, and the last to leave unfollows", async () => {
  const { host, client } = await remote();
  const started = await host.startSession();
  const { lastSequence } = await host.prompt(started, { flood: 5000 });
  const cursors = [4000, undefined, 17];
  const loops = cursors.map((afterSequence) => client.follow(started.sessionId, { afterSequence }));
  const results = await Promise.all(loops.map((loop) => sequencesUpTo(loop, lastSequence)));
  expect(results.map((sequences) => sequences[0])).toEqual([4001, 0, 18]);
  expect(results.filter((sequences) => !isDenseFrom(sequences, sequences[0]))).toEqual([]);
  await waitFor(async () => (await host.call("getSession", started)).followers.length === 0);
});

test("a loop that stalls takes a bounded share of the stream, and then gets all of it", async () => {
  const { host, client } = await remote();
  const started = await host.startSession();
  let arrived = 0;
  client.on("frames", ({ frames }) => {
    arrived += frames.length;
  });
  const loop = client.follow(started.sessionId);
  const { value: first } = await loop.next();
  const megabytes = Array.from({ length: 64 }, () => ({ huge: 1024 * 1024 }));
  const { lastSequence } = await host.prompt(started, ...megabytes);
  await waitFor(async () => (await client.call("getSession", started)).followers.length === 0);
  expect(arrived).toBeLessThan(40);
  expect(await sequencesUpTo(loop, lastSequence)).toSatisfy((rest) => isDenseFrom(rest, first.frames.length));
});

test("a stalled loop holds up neither a turn nor a faster loop", async () => {
  const { client, session } = await sidecarSession();
  const slow = client.follow(session.sessionId);
  const { value: first } = await slow.next();
  const turn = session.prompt(steps({ flood: 50_000 }));
  const updates = await collect(turn);
  expect(updates).toHaveLength(50_000);
  expect(isDenseFrom(await sequencesUpTo(slow, (await turn).lastSequence), first.frames.length)).toBe(true);
});

test("a refused cursor fails that loop only", async () => {
  const { client, session } = await sidecarSession();
  const refusals = {
    cursor_ahead: client.follow(session.sessionId, { afterSequence: 10 ** 6 }),
    journal_mismatch: client.follow(session.sessionId, { journalId: "another" }),
    unknown_session: client.follow("none"),
  };
  for (const [reason, loop] of Object.entries(refusals))
    expect(await failureOf(collect(loop))).toMatchObject({ reason });
  for (const afterSequence of [Number.NaN, "1", -2, 0.5]) {
    expect(await failureOf(collect(client.follow(session.sessionId, { afterSequence })))).toMatchObject({
      code: -32602,
    });
  }
  expect((await client.follow(session.sessionId, { afterSequence: null }).next()).value.frames[0].sequence).toBe(0);
  expect(await session.prompt("still here")).toMatchObject({ output: "heard: still here" });
});

test("a signal ends a waiting loop", async () => {
  const { client, session } = await sidecarSession();
  const { lastSequence } = await session.get();
  const stopper = new AbortController();
  const loop = collect(client.follow(session.sessionId, { afterSequence: lastSequence, signal: stopper.signal }));
  stopper.abort();
  expect(await loop).toEqual([]);
});

test("frames that were removed are reported as a gap", async () => {
  const { host, client } = await remote();
  const reborn = { meta: { sessionId: "s" } };
  const started = await host.startSession("v1", reborn);
  await host.prompt(started, { flood: 10 });
  await host.call("stopSession", started);
  const { lastSequence } = await host.call("getSession", started);
  await host.call("deleteSession", started);
  await host.startSession("v1", reborn);
  const loop = client.follow("s", { afterSequence: 2 });
  expect((await loop.next()).value).toEqual({ type: "gap", sessionId: "s", from: 3, to: lastSequence });
  expect((await loop.next()).value.frames[0].sequence).toBe(lastSequence + 1);
});

test("a damaged record fails the loop that reaches it", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  await host.call("prompt", { ...session, prompt: textPrompt(randomBytes(1_000_000).toString("base64")) });
  await host.kill("SIGTERM");
  // The prompt and its echo are nearly all of the file, a half each.
  const file = join(box.data, "data.mdb");
  const bytes = readFileSync(file);
  bytes[Math.floor(bytes.length * 0.75)] ^= 1;
  writeFileSync(file, bytes);
  const client = await spawnClient(box);
  expect(await failureOf(collect(client.follow(session.sessionId)))).toMatchObject({ reason: "journal_damaged" });
});
