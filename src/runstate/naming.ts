// What a list calls a session: its title, or else the start of its first prompt.
import { asArray, asObject, asString } from "../protocol/json.js";
import { firstCharacters } from "../protocol/text.js";
import type { Draft } from "./draft.js";

const FIRST_PROMPT_CHARACTERS = 200;

export function startOfPrompt(prompt: unknown): string {
  const texts = asArray(prompt).flatMap((block) => asString(asObject(block).text) ?? []);
  return firstCharacters(texts.join("\n"), FIRST_PROMPT_CHARACTERS);
}

export function followPrompt(draft: Draft, params: unknown): void {
  if (draft.state.firstPrompt === null) draft.set({ firstPrompt: startOfPrompt(asObject(params).prompt) });
}

/** An empty title lets the agent name the session again. */
export const setHostTitle = (draft: Draft, title: string): void => draft.set({ title, isTitleFromHost: title !== "" });

export function setAgentTitle(draft: Draft, title: string): void {
  if (!draft.state.isTitleFromHost) draft.set({ title });
}
