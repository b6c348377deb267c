import { kindOf } from "../../protocol/frame.js";
import type { JsonObject, SessionDetail, SessionFrame } from "../../protocol/generated/types.js";
import { asObject, tryParse } from "../../protocol/json.js";
import type { Call } from "../link/link.js";

const SEARCH_PAGE_FRAMES = 500;

/** In the default view of `sessionEvents`, only a request that is still open looks like a request. */
function openRequestIn({ direction, line }: SessionFrame): JsonObject | undefined {
  const message = asObject(direction === "in" ? tryParse(line) : undefined);
  return kindOf(message) === "request" ? message : undefined;
}

const pageFrom = (call: Call, sessionId: string, first: number, limit: number): Promise<SessionFrame[]> =>
  call("sessionEvents", { sessionId, afterSequence: first - 1, limit });

export async function isStillOpen(call: Call, sessionId: string, sequence: number): Promise<boolean> {
  const [frame] = await pageFrom(call, sessionId, sequence, 1);
  return frame?.sequence === sequence && openRequestIn(frame) !== undefined;
}

/** Gives `undefined` where the runtime cannot say: it is an older release, or the call is too large. */
export async function wholeToolCall(
  call: Call,
  { sessionId, sequence }: { sessionId: string; sequence: number },
): Promise<JsonObject | undefined> {
  const open = await call("openRequests", { sessionId }).catch(() => []);
  return open.find((one) => one.sessionId === sessionId && one.sequence === sequence)?.toolCall ?? undefined;
}

/** The requests that were open at `lastSequence`, oldest first. It reads backwards, and needs no ownership. */
export async function findOpenRequests(call: Call, detail: SessionDetail): Promise<[number, JsonObject][]> {
  const { sessionId } = detail;
  const found = new Map<number, JsonObject>();
  let wanted = detail.pendingRequests;
  for (let end = detail.lastSequence + 1; end > 0 && found.size < wanted; end -= SEARCH_PAGE_FRAMES) {
    // A page of large frames is short, so one stretch may take several.
    for (let next = Math.max(0, end - SEARCH_PAGE_FRAMES); next < end; ) {
      const page = await pageFrom(call, sessionId, next, end - next);
      for (const frame of page) {
        const request = frame.sequence < end && openRequestIn(frame);
        if (request) found.set(frame.sequence, request);
      }
      next = (page.at(-1)?.sequence ?? end) + 1;
    }
    if (found.size >= wanted) break;
    // A request that closed during the search will never be found, so recheck both `wanted` and `found`.
    wanted = Math.min(wanted, (await call("getSession", { sessionId })).pendingRequests);
    for (const sequence of found.keys()) if (!(await isStillOpen(call, sessionId, sequence))) found.delete(sequence);
  }
  return [...found].sort(([one], [other]) => one - other);
}
