import { expect } from "vitest";
import { paramsOf } from "../support/frames.js";

/** The session's turns ended in these ways and no others, nothing of them is left open, and it takes a next turn. */
export async function expectSettled(chat, stopReasons, state = "done") {
  const atRest = { interruption: null, pendingRequests: 0, queued: 0 };
  await chat.turnEnds(stopReasons.length);
  expect(await chat.call("getSession")).toMatchObject({ ...atRest, state });

  expect(await chat.prompt("Are you still there?", { say: "Still here." })).toMatchObject({ stopReason: "end_turn" });
  const ends = await chat.turnEnds();
  expect(ends.map(({ stopReason }) => stopReason)).toEqual([...stopReasons, "end_turn"]);
  expect(ends.at(-1).output).toBe("Still here.");
  expect(await chat.call("getSession")).toMatchObject({ ...atRest, state: "done" });

  const frames = await chat.host.journal(chat.sessionId);
  expect(frames.map(({ sequence }) => sequence)).toEqual([...frames.keys()]);
  // Agents echo prompts and tell their history again; each prompt still stands in the transcript once.
  const sent = ["session/prompt", "_session/steering"].flatMap((method) => paramsOf(frames, method));
  const { items } = await chat.call("transcript");
  expect(items.filter(({ role }) => role === "user")).toHaveLength(sent.length);
}

/** Each text is in `context`, after the one before it. */
export function expectInOrder(context, ...texts) {
  const found = texts.filter((text) => context.includes(text));
  expect(found.sort((a, b) => context.lastIndexOf(a) - context.lastIndexOf(b))).toEqual(texts);
}
