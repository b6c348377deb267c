// Many agents never name a session. Its first prompt says more than its id.
import { signal } from "@preact/signals";
import { ignore } from "../../client/link/transport.js";
import { Acp } from "../../protocol/acp.js";
import type { RunState } from "../../protocol/generated/types.js";
import { asObject, tryParse } from "../../protocol/json.js";
import { blocksOf, contentText } from "../../transcript/content.js";
import { label } from "./format.js";
import { client } from "./link.js";

const SEARCHED_FRAMES = 20;

const firstPrompts = signal<ReadonlyMap<string, string>>(new Map());

export function titleOf({ sessionId, title, reusableDraft }: RunState): string {
  return label(title) || firstPrompts.value.get(sessionId) || (reusableDraft ? "New session" : label(sessionId));
}

export function findTitle({ sessionId, title, reusableDraft }: RunState): void {
  if (title !== "" || reusableDraft || firstPrompts.peek().has(sessionId)) return;
  client.call("sessionEvents", { sessionId, limit: SEARCHED_FRAMES, full: true }).then((frames) => {
    const prompt = frames.map(({ line }) => asObject(tryParse(line))).find(({ method }) => method === Acp.prompt);
    // Context goes in front of what the person wrote.
    const blocks = blocksOf(asObject(prompt?.params).prompt).filter(({ type }) => type === "text");
    firstPrompts.value = new Map(firstPrompts.peek()).set(sessionId, label(contentText(blocks.slice(-1))));
  }, ignore);
}
