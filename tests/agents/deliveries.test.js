import { describe, expect, test } from "vitest";
import { createSandbox, waitUntilGone } from "../support/index.js";
import { expectInOrder, expectSettled } from "./checks.js";
import { Conversation } from "./harness/conversation.js";
import { selectedAgents, selectedVariants } from "./harness/index.js";

const outcomes = (ends) => ends.map(({ deliveryId, stopReason }) => [deliveryId, stopReason]);

describe.each(selectedVariants())("$engine on ACP $protocolVersion", (variant) => {
  const open = () => Conversation.open(createSandbox(), variant);

  test("gives three deliveries sent at once three turns, in order", async () => {
    const chat = await open();
    const names = ["ant", "bee", "cat"];
    const receipts = await Promise.all(
      names.map((name) => chat.deliver(`Describe the ${name}.`, { say: `A fine ${name}.` }, { deliveryId: name })),
    );
    expect(receipts.map(({ turnState }) => turnState)).toEqual(["started", "queued", "queued"]);

    expect(await chat.turnEnds(3)).toMatchObject(
      names.map((name) => ({ deliveryId: name, output: `A fine ${name}.` })),
    );
    const exchange = names.flatMap((name) => [`Describe the ${name}.`, `A fine ${name}.`]);
    expectInOrder(chat.model.contextOf("Describe the cat."), ...exchange.slice(0, -1));
    await expectSettled(chat, ["end_turn", "end_turn", "end_turn"]);
  });

  test("is steered", async () => {
    const entersTheTurn = variant.engine === "codex" && variant.protocolVersion === 2;
    const chat = await open();
    await chat.deliver("Walk north.", { say: "Walking north now. ", hold: true });
    await chat.hear("Walking north");
    const { turnState } = await chat.deliver("Turn east.", { say: "Going east." }, { mode: "steer" });
    expect(turnState).toBe(entersTheTurn ? "steered" : "queued");
    // An agent may let the model finish its sentence before it passes a steer on.
    if (entersTheTurn) chat.model.release();

    await chat.hear("Going east.");
    await expectSettled(chat, entersTheTurn ? ["end_turn"] : ["cancelled", "end_turn"]);
  });

  test("runs the queue, with its memory, after the runtime is killed in a turn", async () => {
    const chat = await open();
    await chat.deliver("Remember the heron.", { say: "Heron noted." }, { deliveryId: "before" });
    await chat.deliver("Count for ever.", { say: "one two three ", hold: true }, { deliveryId: "cut" });
    await chat.deliver("Which bird was it?", { say: "The heron." }, { deliveryId: "waiting" });
    await chat.hear("one two");
    const [{ pid }] = await chat.call("agents");
    await chat.killAndRestartRuntime();
    expect(await chat.call("getSession")).toMatchObject({
      state: "requires_action",
      interruption: "runtime restarted",
      queued: 1,
    });

    const { sessionId } = chat;
    expect(await chat.recover()).toMatchObject({ mode: "native", sessionId });
    await waitUntilGone(pid);
    expect(outcomes(await chat.turnEnds(3))).toEqual([
      ["before", "end_turn"],
      ["cut", "interrupted"],
      ["waiting", "end_turn"],
    ]);
    expect(chat.said()).toBe("The heron.");
    expectInOrder(chat.model.contextOf("Which bird was it?"), "Remember the heron.", "Heron noted.");
    await expectSettled(chat, ["end_turn", "interrupted", "end_turn"]);
  });
});

const engines = selectedAgents();
const handoffs = engines.map((from, index) => ({ from, to: engines[(index + 1) % engines.length] }));

test.skipIf(engines.length < 2).each(handoffs)("$from hands a conversation to $to", async ({ from, to }) => {
  const chat = await Conversation.open(createSandbox(), { engine: from }, to);
  const { sessionId: original } = chat;
  await chat.prompt("Remember the heron.", { say: "Heron noted." });
  await chat.call("stop");

  expect(await chat.recover({ handoff: true, launch: { engine: to } })).toMatchObject({ mode: "handoff" });
  await chat.prompt("Which bird was it?", { say: "The heron." });
  const context = chat.model.contextOf("Which bird was it?");
  expectInOrder(context, "Remember the heron.", "Heron noted.", "Which bird was it?");
  expect(await chat.call("getSession")).toMatchObject({ engine: to, continues: original });
  expect(await chat.call("getSession", { sessionId: original })).toMatchObject({
    state: "idle",
    continuedBy: chat.sessionId,
  });
  await expectSettled(chat, ["end_turn"]);
});
