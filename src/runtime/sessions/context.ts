// What a step may know of a session's surroundings, copied out of the live objects.
import type { Context } from "../../runstate/input.js";
import type { SessionState } from "../../runstate/state.js";
import { waitsForPerson } from "../../runstate/usage.js";
import type { Agent } from "../agents/agent.js";

const NO_REQUESTS: ReadonlySet<unknown> = new Set();

/** A session, in the tree of its parent and subagents. */
interface LiveSession {
  readonly state: SessionState;
  readonly nextSequence: number;
  readonly heardAt: number;
  readonly agent: Agent | undefined;
  readonly parent: LiveSession | undefined;
  readonly subagents: ReadonlySet<LiveSession>;
}

/** A session is not silent while its subagents work or wait for a person, nor while we do not listen. */
function lastHeardAt(session: LiveSession, now: number): number {
  if (session.agent?.isHeld) return now;
  let heardAt = session.agent?.releasedAt ?? 0;
  const tree = [session];
  for (const member of tree) {
    if (member !== session && waitsForPerson(member.state)) return now;
    heardAt = Math.max(heardAt, member.heardAt);
    for (const child of member.subagents) tree.push(child);
  }
  return heardAt;
}

export function contextOf(
  session: LiveSession,
  given: Pick<Context, "now" | "monotonic" | "actor" | "ready" | "quiescing">,
): Context {
  const { now, monotonic, actor, ready, quiescing } = given;
  const { agent, nextSequence } = session;
  let top = session;
  while (top.parent) top = top.parent;
  const { settings } = top.state;
  return {
    now,
    monotonic,
    actor,
    ready,
    quiescing,
    nextSequence,
    // Only a limit on silence needs it, and it costs a walk over every subagent.
    lastHeardAt: settings.budget.maxSilenceSeconds === undefined ? monotonic : lastHeardAt(session, monotonic),
    abilities: agent?.abilities ?? null,
    inheritedSettings: top === session ? undefined : settings,
    requestIdsInUse: agent?.sent.ids ?? NO_REQUESTS,
  };
}
