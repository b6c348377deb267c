import { expect, test } from "vitest";
import { createSandbox, failureOf, textPrompt } from "../support/index.js";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=64" };
const COUNT = 80;
const SIZE = 2 ** 20;

/** Written by a runtime with room to spare, and read by one without. */
async function reopened(fill) {
  const box = createSandbox();
  const writer = await box.runtime({ validate: false, keepEvents: false });
  await writer.call("subscribe", { events: [] });
  const session = await writer.startSession();
  await fill(writer, session);
  await writer.kill("SIGTERM");
  return { box, host: await box.runtime({ env: SMALL_HEAP }), sessionId: session.sessionId };
}

test("a queue too large for the heap lists every delivery, and the prompts that fit", async () => {
  const prompt = textPrompt("é".repeat(SIZE / 4) + "x".repeat(SIZE));
  const { host, sessionId } = await reopened(async (writer, { sessionId }) => {
    await writer.call("pause", { sessionId, paused: true });
    for (let index = 0; index < 40; index++)
      await writer.call("deliver", { sessionId, deliveryId: `${index}`, prompt });
  });
  const { items } = await host.call("queue", { sessionId });
  expect(items.map(({ deliveryId }) => Number(deliveryId))).toEqual([...Array(40).keys()]);
  expect(items[0]).toEqual({ deliveryId: "0", mode: "followUp", prompt });
  expect(items.at(-1).omitted).toBe(true);
});

test("a session too large for the heap is read in pages, and refused whole", async () => {
  const { box, host, sessionId } = await reopened(async (writer, session) => {
    for (let index = 0; index < COUNT; index++) await writer.prompt(session, { huge: SIZE });
  });
  for (const method of ["transcript", "sessionReplay"]) {
    expect((await failureOf(host.call(method, { sessionId }))).message).toMatch(/larger than \d+ MiB/);
  }
  const saidIn = ({ items }) => items.find(({ role }) => role === "agent").content[0].text.length;
  expect(saidIn(await host.call("transcript", { sessionId, limit: 3 }))).toBe(SIZE);
  expect(saidIn(await host.call("transcript", { sessionId, limit: 3, before: 20 }))).toBe(SIZE);
  expect((await host.call("sessionEvents", { sessionId })).length).toBeGreaterThan(10);
  expect(await host.call("recover", { sessionId, handoff: true, launch: { engine: "v2" } })).toMatchObject({
    mode: "handoff",
  });
  const searched = await box.cli(["search", "x"], { env: SMALL_HEAP });
  expect(searched).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot search the session") });
});
