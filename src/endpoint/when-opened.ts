// Waits for a load or resume that some host has under way.
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../client/index.js";
import { ErrorCode } from "../protocol/errors.js";
import type { SessionDetail } from "../protocol/generated/types.js";
import { failure } from "./editor.js";

const LOOK_EVERY_MS = 50;
/** Longer than the runtime gives a recovery. */
const DEADLINE_SECONDS = 150;

/** The session, once no host's load or resume of it is under way. */
export async function whenOpened(
  client: Pick<Client, "call">,
  sessionId: string,
  signal?: AbortSignal,
): Promise<SessionDetail> {
  const deadline = performance.now() + DEADLINE_SECONDS * 1000;
  while (performance.now() < deadline) {
    const detail = await client.call("getSession", { sessionId });
    if (!detail.opening) return detail;
    await delay(LOOK_EVERY_MS, undefined, { signal });
  }
  const problem = `the agent of session ${sessionId} has not answered an earlier load in ${DEADLINE_SECONDS} s`;
  throw failure(ErrorCode.internal, `${problem}; close the session, and load it again`);
}
