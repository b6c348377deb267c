import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Following } from "../../src/server/following.js";
import { frameAt } from "../journal/setup.js";

/** Follows sessions that are stored a frame to a run, for one turn of the event loop. Gives the frames sent. */
async function servedInOneTurn(sessionCount, frameCount) {
  const outbox = { waitingBytes: 0, isClosed: false };
  let served = 0;
  const send = (event) => {
    outbox.waitingBytes += event.length;
    served += JSON.parse(event).frames.length;
  };
  const following = new Following({ outbox, send }, expect.unreachable);
  const cursor = {
    lastSequence: frameCount - 1,
    read: (from) => ({ spans: from < frameCount ? [frameAt(from)] : [] }),
  };
  for (let index = 0; index < sessionCount; index++) following.follow(`s${index}`, cursor, -1);
  await nextTurn();
  following.clear();
  return served;
}

test("a follower of many sessions catches up faster than they stream, which is a frame each a turn", async () => {
  expect(await servedInOneTurn(100, 3)).toBe(300);
});

test("a long catch-up leaves room for other work", async () => {
  expect(await servedInOneTurn(1, 100_000)).toBeLessThan(1000);
});
