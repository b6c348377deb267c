// Whether a session's work is over, and how it went. `wait` and `send --wait` exit by this.
import type { Attention, ResultOf, SessionRow } from "../../protocol/generated/types.js";
import { isInTurn } from "../../protocol/run-states.js";
import { Stopwatch } from "../../protocol/stopwatch.js";
import { contentText } from "../../transcript/index.js";
import { raiseBudget } from "./refusals.js";
import type { Source } from "./source.js";

export const WaitExit = { ended: 0, failed: 1, needsPerson: 3, timedOut: 4 } as const;

const NEEDS_PERSON: (Attention | null)[] = ["request", "interrupted", "held"];
/** A runtime that is killed logs no change. */
const LOOK_AGAIN_MS = 1000;
const ITEMS_SEARCHED = 50;

export interface Outcome extends Pick<SessionRow, "sessionId" | "state" | "attention"> {
  /** Of its last turn; `null` while it has work to do, and if it has had no turn. */
  stopReason: string | null;
}

export const needsPerson = ({ attention }: Outcome): boolean => NEEDS_PERSON.includes(attention);

export async function outcomeOf(source: Source, sessionId: string): Promise<Outcome & { isBusy: boolean }> {
  const session = await source.call("getSession", { sessionId });
  const { state, queued, lastStopReason } = session;
  const items = queued > 0 ? (await source.call("queue", { sessionId })).items : [];
  // Passive context waits for a prompt that may never come.
  const isBusy = isInTurn(session) || queued > items.filter(({ mode }) => mode === "passive").length;
  // A subagent's request holds its parent up too.
  const isAsking = isBusy && !session.attention && (await source.call("openRequests", { sessionId })).length > 0;
  const attention = isAsking ? "request" : session.attention;
  return { sessionId, state, attention, stopReason: isBusy ? null : lastStopReason, isBusy };
}

/** Looks at each change that may concern these sessions, until `isOver` says so or the time is up. */
export async function lookUntil<Seen>(
  source: Source,
  { sessionIds, timeoutMs = Infinity }: { sessionIds: string[]; timeoutMs?: number | undefined },
  look: () => Promise<Seen>,
  isOver: (seen: Seen) => boolean,
): Promise<Seen> {
  const stopwatch = new Stopwatch();
  let { changeCursor: after } = await source.call("listSessions", { limit: 1 });
  for (;;) {
    const seen = await look();
    if (isOver(seen) || stopwatch.read() >= timeoutMs) return seen;
    const dueAt = Math.min(timeoutMs, stopwatch.read() + LOOK_AGAIN_MS);
    while (stopwatch.read() < dueAt) {
      const waitMs = Math.max(1, Math.ceil(dueAt - stopwatch.read()));
      const { changes, cursor }: ResultOf<"changes"> = await source.call("changes", { after, waitMs });
      after = cursor;
      if (changes.some(({ kind, sessionId }) => kind === "requestOpened" || sessionIds.includes(sessionId))) break;
    }
  }
}

/** The whole of the agent's last message in the turn that ended at that sequence, by default the last turn. */
export async function lastAnswer(source: Source, sessionId: string, endedAt?: number): Promise<string> {
  const { items } = await source.call("transcript", { sessionId, before: endedAt, limit: ITEMS_SEARCHED });
  const end = endedAt === undefined ? items.findLastIndex(({ kind }) => kind === "turnEnd") : items.length;
  const last = items
    .slice(0, Math.max(0, end))
    .findLast((item) => item.kind === "turnEnd" || (item.kind === "message" && item.role === "agent" && !item.remark));
  return last?.kind === "message" ? contentText(last.content) : "";
}

/** What to do about a session that needs a person. */
export async function adviceFor(source: Source, { sessionId, attention }: Outcome, id: string): Promise<string> {
  if (attention === "request") return `waits for an answer; \`acp-runtime approvals ${id}\` shows the request`;
  const goOn = `\`acp-runtime send ${id} PROMPT\` goes on`;
  const { heldBecause } = await source.call("queue", { sessionId });
  if (attention !== "held" || !heldBecause) return `was interrupted; \`acp-runtime show ${id}\` says more, and ${goOn}`;
  const causes = {
    budget: `it is over its budget; ${raiseBudget(id)}`,
    usage_limit: `the agent has hit a usage limit; once that has passed, ${goOn}`,
    sign_in: `the agent wants a sign-in; after that, ${goOn}`,
    no_agent: `its agent is gone; ${goOn}`,
  };
  return `has queued prompts that are held back, since ${causes[heldBecause]}`;
}
