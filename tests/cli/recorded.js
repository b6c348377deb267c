// Sessions for the journal's commands to work on.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseLines, textPrompt } from "../support/frames.js";

export const HOSTILE = "\u001b]0;title\u0007\u001b[2J\u009b31m\u202e\r";
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what must not be printed
export const CONTROL = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]/;

/** Two turns; the first has an approved tool call, and control sequences wherever an agent can put them. */
export async function recordSession(host, engine = "v1", sessionId = undefined) {
  const session = await host.startSession(engine, { meta: { sessionId } });
  const turn = host.prompt(
    session,
    { update: { sessionUpdate: "session_info_update", title: `Tidy ${HOSTILE}up` } },
    { say: "Hel" },
    { say: `lo ${HOSTILE}world. ` },
    { permission: { toolCallId: "call", title: `Remove ${HOSTILE}build` } },
    {
      update: {
        sessionUpdate: "tool_call_update",
        toolCallId: "call",
        status: "completed",
        rawOutput: `gone${HOSTILE}`,
      },
    },
  );
  await host.answer(
    await host.event("acpAgentRequest", (event) => event.sessionId === session.sessionId),
    "allow_once",
  );
  await turn;
  await host.call("prompt", { ...session, prompt: textPrompt("second") });
  return session;
}

/** A finished session on no agent. It is read unless `unread`. */
export async function restingSession(host, sessionId, steps, { unread = false } = {}) {
  const session = await host.startSession("v1", { meta: { sessionId } });
  await host.prompt(session, ...steps);
  await host.call("stop", { agentId: session.agentId });
  if (!unread) await host.call("markRead", { sessionId });
}

/** The stdout of a command that must succeed. */
export async function output(box, ...args) {
  const { code, stdout, stderr } = await box.cli(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

export const json = async (box, ...args) => JSON.parse(await output(box, ...args, "--json"));
export const storedIds = async (box, ...args) =>
  (await json(box, "sessions", ...args)).map((row) => row.sessionId).sort();
export const storedFrames = async (box, ...args) => parseLines(await output(box, "frames", ...args));
export const journalBytes = (box) => readFileSync(join(box.data, "data.mdb"));

export function saved(box, text, name = "export.jsonl") {
  writeFileSync(join(box.dir, name), text);
  return join(box.dir, name);
}
