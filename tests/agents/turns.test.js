import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox, failureOf } from "../support/index.js";
import { expectInOrder, expectSettled } from "./checks.js";
import { Conversation } from "./harness/conversation.js";
import { USAGE } from "./harness/dialects.js";
import { selectedVariants } from "./harness/index.js";

const MAKE_FILE = ["Make a file.", { run: "touch made.txt", say: "That is settled." }];
const ENDLESS = ["Count for ever.", { say: "one two three ", hold: true }];
const hasMadeFile = ({ box }) => existsSync(join(box.cwd, "made.txt"));

describe.each(selectedVariants())("$engine on ACP $protocolVersion", (variant) => {
  const open = () => Conversation.open(createSandbox(), variant);
  const asks = variant.engine !== "pi";

  test("streams a turn", async () => {
    const chat = await open();
    expect(await chat.call("getSession")).toMatchObject({ ...variant, state: "idle", reusableDraft: true });
    const turn = chat.prompt(...ENDLESS);
    await chat.hear("one two");
    expect(await chat.call("getSession")).toMatchObject({ state: "running" });
    chat.model.release();

    expect(await turn).toMatchObject({ stopReason: "end_turn" });
    expect(chat.said().trim()).toBe("one two three");
    const { usage } = await chat.call("getSession");
    expect(usage.tokens).toBe(["qwen", "cline", "pi"].includes(variant.engine) ? null : USAGE.input + USAGE.output);
    expect(usage.cost > 0).toBe(["claude", "opencode", "kilo"].includes(variant.engine));
    await expectSettled(chat, ["end_turn"]);
  });

  test.skipIf(asks)("runs a tool call unasked", async () => {
    const chat = await open();
    expect(await chat.prompt(...MAKE_FILE)).toMatchObject({ stopReason: "end_turn" });
    expect(hasMadeFile(chat)).toBe(true);
    expect((await chat.call("getSession")).metrics).toMatchObject({ toolCallsStarted: 1, toolCallsFinished: 1 });
    await expectSettled(chat, ["end_turn"]);
  });

  test.runIf(asks)("runs a tool call once it is approved", async () => {
    const chat = await open();
    const turn = chat.prompt(...MAKE_FILE);
    await chat.permissionRequest();
    expect(await chat.host.reach(chat.sessionId, "requires_action")).toMatchObject({ pendingRequests: 1 });
    expect(hasMadeFile(chat)).toBe(false);
    await chat.decide("allow_once");

    expect(await turn).toMatchObject({ stopReason: "end_turn" });
    expect(hasMadeFile(chat)).toBe(true);
    expect(chat.said()).toBe("That is settled.");
    expect((await chat.call("getSession")).metrics).toMatchObject({ toolCallsStarted: 1, toolCallsFinished: 1 });
    await expectSettled(chat, ["end_turn"]);
  });

  test.runIf(asks)("does not run a tool call that is rejected", async () => {
    const chat = await open();
    const turn = chat.prompt(...MAKE_FILE);
    await chat.decide("reject_once");
    // Codex's one way to say no also ends the turn.
    const stopReason = variant.engine === "codex" ? "cancelled" : "end_turn";
    expect(await turn).toMatchObject({ stopReason });
    await expectSettled(chat, [stopReason]);
    expect(hasMadeFile(chat)).toBe(false);
  });

  test("is cancelled mid-stream", async () => {
    const chat = await open();
    const turn = chat.prompt(...ENDLESS);
    await chat.hear("one two");
    await chat.call("cancel");
    expect(await turn).toMatchObject({ stopReason: "cancelled" });
    await expectSettled(chat, ["cancelled"]);
  });

  test("is cancelled straight after the prompt", async () => {
    const chat = await open();
    chat.prompt(...ENDLESS);
    await chat.call("cancel");
    const [{ stopReason }] = await chat.turnEnds(1);
    // When the cancel overtakes its prompt, OpenCode and Kilo stop, but may give another reason.
    expect(
      ["opencode", "kilo"].includes(variant.engine) ? ["cancelled", "end_turn", "error"] : ["cancelled"],
    ).toContain(stopReason);
    await expectSettled(chat, [stopReason]);
  });

  test.runIf(asks)("is cancelled with a permission open", async () => {
    const chat = await open();
    const turn = chat.prompt(MAKE_FILE[0], { ...MAKE_FILE[1], hold: true });
    await chat.permissionRequest();
    await chat.call("cancel");

    expect(await turn).toMatchObject({ stopReason: "cancelled" });
    expect(await failureOf(chat.decide("allow_once"))).toMatchObject({ data: { reason: "request_not_open" } });
    await expectSettled(chat, ["cancelled"]);
    expect(hasMadeFile(chat)).toBe(false);
  });

  test("resumes after the agent is killed in a turn", async () => {
    const chat = await open();
    await chat.prompt("Remember the heron.", { say: "Heron noted." });
    const turn = chat.prompt(...ENDLESS);
    await chat.hear("one two");
    const [{ pid }] = await chat.call("agents");
    process.kill(pid, "SIGKILL");

    expect(await failureOf(turn)).toMatchObject({ data: { reason: "agent_exited", signal: "SIGKILL" } });
    await chat.host.event("exit");
    expect(await chat.call("getSession")).toMatchObject({
      state: "requires_action",
      interruption: expect.stringMatching(/^agent exited/),
    });

    await chat.startAgent();
    await chat.call("sessionLoad", { cwd: chat.box.cwd });
    await expectSettled(chat, ["end_turn", "interrupted"], "idle");
    expectInOrder(chat.model.contextOf("Are you still there?"), "Remember the heron.", "Heron noted.");
  });
});
