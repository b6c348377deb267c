import { describe, expect, test } from "vitest";
import { failureOf, steps, waitFor } from "../support/index.js";
import { collect, saidIn, sidecarSession } from "./setup.js";

/** A session whose first turn waits at a gate, and a second turn queued behind it. */
async function withLine(options, ...afterGate) {
  const world = await sidecarSession();
  const gate = world.box.gate();
  const first = world.session.prompt(steps(gate.step, ...afterGate));
  await gate.reached();
  const second = world.session.prompt("second", options);
  await waitFor(async () => (await world.session.queue()).items.length === 1);
  return { ...world, gate, first, second };
}

describe.each(["v1", "v2"])("on %s", (engine) => {
  test("each of several turns gives its own updates, whenever its loop starts", async () => {
    const { session } = await sidecarSession({ engine });
    const turns = ["a", "b", "c"].map((name) => session.prompt(steps({ say: `${name}1` }, { say: `${name}2` })));
    expect(await saidIn(turns[2])).toEqual(["c1", "c2"]);
    expect(await saidIn(turns[0])).toEqual(["a1", "a2"]);
    const frames = await collect(turns[1].frames());
    expect([frames[0].message.method, frames.at(-1).message.method]).toEqual(["session/prompt", "_runtime/turnEnded"]);
    expect(await turns[1]).toEqual({ stopReason: "end_turn", output: "b1b2", lastSequence: frames.at(-1).sequence });
  });

  test("a signal cancels the turn, also straight after the prompt", async () => {
    const { box, session } = await sidecarSession({ engine });
    const gate = box.gate();
    for (const moment of [() => {}, gate.reached]) {
      const canceller = new AbortController();
      const turn = session.prompt(steps(moment === gate.reached ? gate.step : { untilCancelled: true }), canceller);
      await moment();
      canceller.abort();
      expect(await turn).toMatchObject({ stopReason: "cancelled" });
    }
  });

  test("a turn whose agent dies is interrupted, and the next prompt recovers", async () => {
    const { session } = await sidecarSession({ engine });
    const turn = session.prompt(steps({ say: "last words" }, { exit: 3 }));
    expect([await saidIn(turn), (await turn).stopReason]).toEqual([["last words"], "interrupted"]);
    expect(await saidIn(session.prompt("again"))).toEqual(["heard: again"]);
  });
});

test("a turn resolves only after a slow loop has had its last update", async () => {
  const { session } = await sidecarSession();
  const turn = session.prompt(steps({ say: "a" }, { say: "b" }));
  const order = [];
  turn.then(() => order.push("resolved"));
  for await (const { content } of turn) {
    // The turn has long ended in the runtime, and awaiting a later one here is no deadlock.
    await session.prompt("meanwhile");
    order.push(content.text);
  }
  await turn;
  expect(order).toEqual(["a", "b", "resolved"]);
});

test("leaving the loop neither cancels the turn nor holds it up", async () => {
  const { box, session } = await sidecarSession();
  const gate = box.gate();
  const turn = session.prompt(steps({ say: "a" }, gate.step, { say: "b" }));
  for await (const _ of turn) break;
  gate.open();
  expect(await turn).toMatchObject({ stopReason: "end_turn", output: "ab" });
});

test("an agent's error fails the turn, and its loop after the updates", async () => {
  const { session } = await sidecarSession();
  const turn = session.prompt(steps({ say: "so far" }, { fail: { code: 429, message: "slow down" } }));
  const updates = turn[Symbol.asyncIterator]();
  expect((await updates.next()).value.content.text).toBe("so far");
  expect(await failureOf(updates.next())).toMatchObject({ code: 429, message: "slow down", source: "agent" });
  expect(await failureOf(turn)).toMatchObject({ code: 429 });
});

test("a signal that has aborted already sends nothing", async () => {
  const { box, session } = await sidecarSession();
  const turn = session.prompt("never", { signal: AbortSignal.abort() });
  expect([await saidIn(turn), (await turn).stopReason]).toEqual([[], "cancelled"]);
  await session.prompt("only");
  expect(box.received("session/prompt")).toHaveLength(1);
});

test("a signal withdraws a waiting turn, and leaves the running one alone", async () => {
  const canceller = new AbortController();
  const { box, gate, first, second } = await withLine(canceller);
  canceller.abort();
  expect(await second).toEqual({ stopReason: "cancelled", output: "", lastSequence: null });
  gate.open();
  expect(await first).toMatchObject({ stopReason: "end_turn" });
  expect(box.received("session/prompt")).toHaveLength(1);
});

test("killAfterMs ends a turn whose agent ignores the cancel", async () => {
  const { box, session } = await sidecarSession();
  const [gate, canceller] = [box.gate(), new AbortController()];
  const turn = session.prompt(steps({ ignoreCancel: true }, gate.step), { signal: canceller.signal, killAfterMs: 10 });
  await gate.reached();
  canceller.abort();
  expect(await turn).toMatchObject({ stopReason: "interrupted" });
});

test.each([
  ["withdraws it", (session, { deliveryId }) => session.withdraw(deliveryId)],
  ["clears the queue", (session) => session.cancel({ queue: "clear" })],
])("a waiting turn ends when someone %s", async (_, remove) => {
  const { session, second } = await withLine();
  const loop = saidIn(second);
  await remove(session, second);
  expect([await loop, await second]).toEqual([[], { stopReason: "cancelled", output: "", lastSequence: null }]);
});

test("a waiting turn fails when the agent dies, and does not run later", async () => {
  const { session, gate, second } = await withLine({}, { exit: 1 });
  gate.open();
  expect(await failureOf(second)).toMatchObject({ reason: "agent_exited" });
  expect((await session.queue()).items).toEqual([]);
});

test("closing the session fails its turns and later calls, and withdraws what had not begun", async () => {
  const { client, session, first, second } = await withLine();
  await session.close();
  for (const pending of [first, second, saidIn(first), session.prompt("late"), session.queue()]) {
    expect(await failureOf(pending)).toMatchObject({ code: -32800 });
  }
  expect((await client.call("queue", session)).items).toEqual([]);
});
