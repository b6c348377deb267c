// The reducer on any input at all, in any order, whether or not an agent or host would produce it.
import fc from "fast-check";
import { expect, test } from "vitest";
import { refusal } from "../../src/protocol/errors.js";
import { kindOf } from "../../src/protocol/frame.js";
import { newSession } from "../../src/runstate/state.js";
import { step } from "../../src/runstate/step.js";

const frame = (direction, message, { replay = false, answers } = {}) => ({
  type: "frame",
  frame: { direction, kind: kindOf(message), replay },
  message,
  answers,
});
const update = (fields, replay) => frame("in", { method: "session/update", params: { update: fields } }, { replay });
const oneOf = (...values) => fc.constantFrom(...values);
const id = oneOf(0, 1, 2, "open turn's");
const error = refusal("agent_exited", "gone");

/** None of these is news to a person. */
const bookkeeping = fc.oneof(
  oneOf(
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "late" } }),
    update({ sessionUpdate: "session_info_update", title: "t" }),
    update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: 3 } }),
    update({ sessionUpdate: "tool_call", toolCallId: "c" }),
    update({ sessionUpdate: "state_update", state: "idle", background: [{ type: "terminal", terminalId: "t" }] }),
    update({ sessionUpdate: "state_update", state: "pondering" }),
    update({ sessionUpdate: "state_update", state: "running" }, true),
    { type: "bind", agentId: "a", engine: "e", listed: true },
    { type: "opened", engine: "e", method: "session/load", cwd: "/", base: 0 },
    { type: "setTitle", title: "mine" },
    { type: "releaseExecution" },
    { type: "markRead", version: -1 },
    { type: "dismiss" },
    { type: "cancel", killAfterMs: 5 },
    { type: "quiesceDeadline" },
    { type: "tick" },
  ),
  oneOf("host", "shutdown", "fault").map((cause) => ({ type: "stopping", cause })),
  oneOf(
    { cause: "exit", description: "agent exited" },
    { cause: "restart", lastActivityAt: 0 },
    { cause: "closed" },
  ).map((departure) => ({ type: "unbind", departure, error })),
  oneOf({}, { maxCost: 1 }, { maxSeconds: 1, maxSilenceSeconds: 0.1 }).map((budget) => ({
    type: "configure",
    settings: { budget },
  })),
  fc
    .tuple(
      id,
      oneOf(
        { result: { stopReason: "end_turn" } },
        { result: { messageId: "m" } },
        { error: { code: -32800 } },
        { error: { code: 1 } },
      ),
    )
    .map(([id, outcome]) => frame("in", { id, ...outcome }, { answers: "session/prompt" })),
);

const news = fc.oneof(
  oneOf(frame("in", { id: "open turn's", result: { stopReason: "end_turn" } }, { answers: "session/prompt" })),
  id.map((id) => frame("out", { id, method: "session/prompt", params: {} })),
  oneOf({ type: "prompt" }, { type: "markRead" }, { type: "pause", paused: true }, { type: "pause", paused: false }),
  oneOf("followUp", "steer", "passive").map((mode) => ({ type: "deliver", mode })),
  oneOf("running", "requires_action", "idle").map((state) => update({ sessionUpdate: "state_update", state })),
  id.map((id) => frame("in", { id, method: "session/request_permission", params: {} })),
  id.map((id) => frame("out", { id, result: {} })),
  id.map((requestId) => frame("in", { method: "$/cancel_request", params: { requestId } })),
);

const runs = fc.tuple(oneOf(1, 2), fc.array(fc.tuple(fc.boolean(), news, bookkeeping), { maxLength: 60, size: "max" }));

/** Every step of a run that ends with the agent's exit. */
function play([protocolVersion, choices]) {
  const inputs = choices.map(([isNews, first, second]) => [isNews, isNews ? first : second]);
  const exit = { type: "unbind", departure: { cause: "exit", description: "agent exited" }, error };
  let before = { ...newSession("s", 0), agentId: "a", listed: true };
  return [...inputs, [false, exit]].map(([isNews, given], index) => {
    const input = {
      callId: `call-${index}`,
      deliveryId: `delivery-${index}`,
      payload: { prompt: [], actor: "host" },
      ...given,
    };
    if (input.type === "frame") {
      const { message } = input;
      input.frame = { ...input.frame, sequence: index * 100 };
      if (message.id === "open turn's") input.message = { ...message, id: before.turn?.prompt?.requestId ?? 3 };
    }
    const context = {
      actor: "host",
      now: index * 150,
      monotonic: index * 150 - 7000,
      nextSequence: index * 100 + 1,
      lastHeardAt: 0,
      abilities: { protocolVersion, canSteer: protocolVersion === 2 },
      ready: true,
      requestIdsInUse: new Set(),
    };
    const frozen = JSON.stringify(before);
    const { state: after, frames, effects } = step(before, input, context);
    if (JSON.stringify(before) !== frozen) throw new Error("the step changed the state that it was given");
    const taken = { isNews, input, before, after, frames, effects, now: context.now };
    before = after;
    return taken;
  });
}

const holds = (check) =>
  fc.assert(
    fc.property(runs, (run) => void check(play(run))),
    { seed: 20_261_225, numRuns: 400 },
  );

test("version rises exactly when state or interruption changes, and since when state does", () => {
  holds((steps) => {
    for (const { before, after, now } of steps) {
      const hasMoved = before.state !== after.state;
      const rise = hasMoved || before.interruption !== after.interruption ? 1 : 0;
      expect([after.version, after.since]).toEqual([before.version + rise, hasMoved ? now : before.since]);
    }
  });
});

test("an unread done is never lost to bookkeeping", () => {
  let checked = 0;
  holds((steps) => {
    for (const { isNews, before, after } of steps) {
      // Bookkeeping may let a turn that is queued begin, which is news.
      if (isNews || before.state !== "done" || after.queue.length < before.queue.length) continue;
      expect(after.state).toBe("done");
      checked++;
    }
  });
  expect(checked).toBeGreaterThan(100);
});

test("each turn ends exactly once, and each waiting call gets exactly one answer", () => {
  holds((steps) => {
    let ended = 0;
    for (const { frames, after } of steps) {
      ended += frames.filter(({ message }) => message.method === "_runtime/turnEnded").length;
      expect(ended + (after.turn ? 1 : 0)).toBe(after.metrics.turnsStarted);
      if (after.state === "running") expect(after.turn).not.toBeNull();
    }
    expect(steps.at(-1).after).toMatchObject({ turn: null, requests: [] });
    const calls = steps.flatMap(({ input }) => (input.type === "prompt" ? [input.callId] : []));
    const answers = steps.flatMap(({ effects }) => effects.flatMap(({ callId }) => callId ?? []));
    expect(answers.toSorted()).toEqual(calls.toSorted());
  });
});
