// One way to choose a model or a mode, whichever dialect the agent has for it.
import { expect, test } from "vitest";
import { createSandbox } from "../support/index.js";
import { Conversation } from "./harness/conversation.js";
import { selectedVariants } from "./harness/index.js";

/** Two models other than the default, by a part of their names that the model's API is sent too. */
const MODELS = {
  claude: ["haiku", "sonnet"],
  codex: ["gpt-6-luna", "gpt-5.6-sol"],
  gemini: ["2.5-pro", "flash-lite"],
  opencode: ["second", "third"],
  kilo: ["second", "third"],
};

test.for(selectedVariants())(
  "$engine on ACP $protocolVersion takes a model and a mode, and keeps them",
  async (variant, { skip }) => {
    skip(!MODELS[variant.engine], "it is set up with no models and modes to choose from");
    const chat = await Conversation.open(createSandbox(), variant);
    const offered = async (category) =>
      (await chat.call("getSession")).options.find((option) => option.category === category);
    const [first, second] = MODELS[variant.engine];
    async function chooseModel(name) {
      const { choices } = await offered("model");
      const choice = choices.find(({ value }) => value.includes(name));
      expect(choice, JSON.stringify(choices)).toBeDefined();
      await chat.call("setOption", { option: "model", value: choice.value });
    }
    await chat.prompt("By default.", { say: "One." });
    await chooseModel(first);
    const modes = await offered("mode");
    const mode = modes.choices.find(({ value }) => value !== modes.value).value;
    await chat.call("setOption", { option: "mode", value: mode });
    await chat.prompt("As chosen.", { say: "Two." });

    await chat.killAndRestartRuntime();
    await chat.deliver("After the restart.", { say: "Three." });
    await chat.turnEnds(3);
    await chat.call("stopSession");
    await chooseModel(second);
    await chat.killAndRestartRuntime();
    await chat.deliver("Chosen while asleep.", { say: "Four." });
    await chat.turnEnds(4);

    const models = ["As chosen.", "After the restart.", "Chosen while asleep."].map((text) => chat.model.modelOf(text));
    expect(models).toEqual([first, first, second].map((name) => expect.stringContaining(name)));
    expect(chat.model.modelOf("By default.")).not.toContain(first);
    expect((await offered("mode")).value).toBe(mode);
  },
);
