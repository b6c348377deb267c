import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { SCRIPT_PREFIX } from "../frames.js";
import { STEPS } from "./steps.js";

/** The steps that a prompt holds, or else one that echoes its text. */
export function stepsOf(prompt) {
  const texts = prompt.flatMap((block) => block.text ?? []);
  const script = texts.findLast((text) => text.startsWith(SCRIPT_PREFIX));
  return script ? JSON.parse(script.slice(SCRIPT_PREFIX.length)) : [{ say: `heard: ${texts.join(" + ")}` }];
}

export class Turn {
  messageId = randomUUID();
  /** What the turn ends with. */
  ending = { stopReason: "end_turn" };
  lastRequest = null;
  ignoresCancel = false;
  #cancellation = new AbortController();
  whenCancelled = once(this.#cancellation.signal, "abort");

  constructor(session, steps) {
    this.session = session;
    this.steps = [...steps];
  }

  get cancelled() {
    return this.#cancellation.signal.aborted;
  }

  cancel() {
    if (this.ignoresCancel) return;
    this.ending.stopReason = "cancelled";
    this.#cancellation.abort();
  }

  chunk(text) {
    return { sessionUpdate: "agent_message_chunk", messageId: this.messageId, content: { type: "text", text } };
  }

  async run() {
    while (this.steps.length > 0 && !this.cancelled) {
      for (const [name, argument] of Object.entries(this.steps.shift())) {
        if (!STEPS[name]) throw new Error(`the scripted agent has no step "${name}"`);
        await STEPS[name](this, argument);
      }
    }
    return this.ending;
  }
}
