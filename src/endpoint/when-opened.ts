// Waits for a load or resume that some host has under way.
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../client/index.js";
import { Acp, reopensSession } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import { kindOf } from "../protocol/frame.js";
import type { SessionDetail } from "../protocol/generated/types.js";
import { asObject, tryParse } from "../protocol/json.js";
import { isInTurn } from "../protocol/run-states.js";
import { failure } from "./editor.js";

const PAGE_FRAMES = 200;
const LOOK_EVERY_MS = 50;
/** Longer than the runtime gives a recovery. */
const DEADLINE_SECONDS = 150;

/** Whether the session's agent has yet to answer a load, resume or fork of it. It reads back to the last exchange. */
async function isReopening(client: Pick<Client, "call">, detail: SessionDetail): Promise<boolean> {
  const { sessionId, agentId, lastSequence } = detail;
  if (agentId === null || isInTurn(detail)) return false;
  for (let end = lastSequence + 1; end > 0; end -= PAGE_FRAMES) {
    let verdict: boolean | undefined;
    // A page of large frames is short, so one stretch may take several.
    for (let next = Math.max(0, end - PAGE_FRAMES); next < end; ) {
      const page = await client.call("sessionEvents", { sessionId, afterSequence: next - 1, limit: end - next });
      for (const { direction, line } of page) {
        const message = asObject(tryParse(line));
        if (kindOf(message) !== (direction === "in" ? "response" : "request")) continue;
        verdict = message.method === Acp.fork || reopensSession(String(message.method));
      }
      next = (page.at(-1)?.sequence ?? end) + 1;
    }
    if (verdict !== undefined) return verdict;
  }
  return false;
}

/** The session, once no host's load or resume of it is under way. */
export async function whenOpened(
  client: Pick<Client, "call">,
  sessionId: string,
  signal?: AbortSignal,
): Promise<SessionDetail> {
  const deadline = performance.now() + DEADLINE_SECONDS * 1000;
  while (performance.now() < deadline) {
    const detail = await client.call("getSession", { sessionId });
    if (!(await isReopening(client, detail))) return detail;
    await delay(LOOK_EVERY_MS, undefined, { signal });
  }
  const problem = `the agent of session ${sessionId} has not answered an earlier load in ${DEADLINE_SECONDS} s`;
  throw failure(ErrorCode.internal, `${problem}; close the session, and load it again`);
}
