// What only one of the real agents does.
import { expect, test } from "vitest";
import { createSandbox } from "../support/index.js";
import { Conversation } from "./harness/conversation.js";
import { selectedAgents, variantsOf } from "./harness/index.js";
import { ScriptedModel } from "./harness/model.js";

/** Skipped rather than left out, since a file with no test fails. */
const testOf = (name) => test.runIf(selectedAgents().includes(name)).each(variantsOf(name));

testOf("claude")("Claude on ACP $protocolVersion stays on its gateway", async (variant) => {
  const chat = await Conversation.open(createSandbox(), variant);
  const [personal, gateway] = [chat.model, await new ScriptedModel().listen()];
  chat.box.defer(() => gateway.close());
  const prompts = ["Before the stop.", "After the stop.", "After the restart."];
  for (const text of prompts) personal.prompt(text, { say: "Personal." });
  chat.model = gateway;
  const params = {
    methodId: "gateway",
    _meta: { gateway: { baseUrl: gateway.url, headers: { "x-team": "secret-1" } } },
  };
  const signIn = () =>
    chat.call("acpRequest", { method: variant.protocolVersion === 1 ? "authenticate" : "auth/login", params });
  await signIn();
  chat.sessionId = (await chat.call("sessionNew", { cwd: chat.box.cwd })).sessionId;
  await chat.prompt(prompts[0], { say: "Company." });
  await chat.call("stop");
  await chat.deliver(prompts[1], { say: "Company. ", hold: true });
  await chat.hear("Company.Company.");

  await chat.deliver(prompts[2], { say: "Company." });
  await chat.killAndRestartRuntime();
  await expect(chat.recover()).rejects.toMatchObject({ data: { reason: "launch_required" } });
  await chat.recover({ launch: { engine: "claude" } });
  expect((await chat.call("queue")).heldBecause).toBe("sign_in");
  await signIn();
  expect((await chat.turnEnds(3)).at(-1).output).toBe("Company.");
  expect(prompts.filter((text) => personal.contextOf(text))).toEqual([]);
});

testOf("gemini")("Gemini keeps its model over a stop", async (variant) => {
  const chat = await Conversation.open(createSandbox(), variant);
  await chat.prompt("By default.", { say: "One." });
  const params = { sessionId: chat.sessionId, modelId: "gemini-2.5-pro" };
  await chat.call("acpRequest", { method: "session/set_model", params });
  await chat.prompt("As chosen.", { say: "Two." });
  await chat.call("stop");
  await chat.deliver("After the stop.", { say: "Three." });
  await chat.turnEnds(3);
  const [byDefault, chosen, woken] = ["By default.", "As chosen.", "After the stop."].map((text) =>
    chat.model.modelOf(text),
  );
  expect([chosen, woken, byDefault === chosen]).toEqual([params.modelId, params.modelId, false]);
});

testOf("codex")("Codex on ACP $protocolVersion needs attention beside a running command", async (variant) => {
  const chat = await Conversation.open(createSandbox(), variant);
  const turn = chat.prompt("Do both.", { beside: "sleep 600", run: "touch made", say: "Done." });
  await chat.permissionRequest();
  const { items } = await chat.call("transcript");
  expect(items[1].toolCall).toMatchObject({ title: expect.stringContaining("sleep 600"), status: "in_progress" });
  const state = variant.protocolVersion === 2 ? "running" : "requires_action";
  expect(await chat.host.runState(chat.sessionId)).toMatchObject({ state, attention: "request" });
  await chat.decide("allow_once");
  await chat.hear("Done.");
  await chat.call("stop");
  await Promise.allSettled([turn]);
});
