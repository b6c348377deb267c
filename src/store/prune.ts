// Which sessions an age or a size lets go of. The `prune` command and `serve --retain` both ask here.
import type { LogKey } from "../journal/keys.js";
import type { JournalReader } from "../journal/reader.js";
import { Entries } from "./entries.js";
import { Facet, type StoredSession, sessionAt } from "./sessions.js";

export interface Retention {
  maxAgeMs?: number | undefined;
  /** Of frames as they are stored. The file is larger, until it is compacted. */
  maxBytes?: number | undefined;
}

export interface PruneOptions extends Retention {
  now: number;
  /** Whether a session may go at all. */
  isSpared(session: StoredSession): boolean;
  /** Logs of agents that still run. */
  liveAgentLogs?: ReadonlySet<LogKey>;
  /** Awaited now and then, so that a runtime goes on serving. */
  pause?(): Promise<unknown>;
}

export interface PrunePlan {
  /** Oldest first, each with the bytes that go with it. */
  sessions: (StoredSession & { bytes: number })[];
  /** Logs of agents that served no session that is left. */
  agentLogs: LogKey[];
  /** Sessions that the limits would have taken. */
  spared: number;
  bytesLeft: number;
  logCount: number;
}

const LOGS_BETWEEN_PAUSES = 100;

export const isLive = ({ state }: StoredSession): boolean => state.agentId !== null;

/** Somebody has yet to see its last turn, to settle its interruption, or to have their deliveries run. */
export function isUnread(journal: JournalReader, { log, state }: StoredSession): boolean {
  if (state.state !== "idle" || state.queue.length > 0) return true;
  return Entries.viewerMark.all(journal, log).some((mark) => mark.turnsEnded < state.turnsEnded);
}

interface Candidate {
  log: LogKey;
  lastActivityAt: number;
  bytes: number;
  links: LogKey[];
}

async function candidates(
  journal: JournalReader,
  facets: string[],
  pause: PruneOptions["pause"],
): Promise<Map<LogKey, Candidate>> {
  const found = new Map<LogKey, Candidate>();
  for (const { log } of facets.flatMap((facet) => [...journal.index(facet)])) {
    const head = journal.head(log);
    if (head)
      found.set(log, {
        log,
        lastActivityAt: head.lastActivityAt,
        bytes: head.storedBytes,
        links: Entries.link.all(journal, log),
      });
    if (found.size % LOGS_BETWEEN_PAUSES === 0) await pause?.();
  }
  return found;
}

/** Removes nothing. After a pause the plan may be out of date, so a runtime asks `isSpared` again as it removes. */
export async function planPrune(journal: JournalReader, options: PruneOptions): Promise<PrunePlan> {
  const { now, maxAgeMs = Infinity, maxBytes = Infinity, isSpared, liveAgentLogs, pause } = options;
  const sessions = await candidates(journal, [Facet.listed, Facet.unlisted], pause);
  const agents = await candidates(journal, [Facet.agentLogs], pause);
  const everything = [...sessions.values(), ...agents.values()];
  const plan: PrunePlan = {
    sessions: [],
    agentLogs: [],
    spared: 0,
    logCount: everything.length,
    bytesLeft: everything.reduce((sum, { bytes }) => sum + bytes, 0),
  };
  const roots = everything.filter(
    ({ log, links }) => sessions.has(log) || (links.length === 0 && !liveAgentLogs?.has(log)),
  );
  roots.sort((first, second) => first.lastActivityAt - second.lastActivityAt);

  for (const [index, { log, lastActivityAt, bytes: ownBytes, links }] of roots.entries()) {
    if (now - lastActivityAt <= maxAgeMs && plan.bytesLeft <= maxBytes) break;
    if (index % LOGS_BETWEEN_PAUSES === 0) await pause?.();
    const session = sessionAt(journal, log);
    let bytes = ownBytes;
    if (agents.has(log)) plan.agentLogs.push(log);
    else if (session && (session.head.lastActivityAt !== lastActivityAt || isSpared(session))) {
      plan.spared++;
      continue;
    } else if (session) {
      for (const agent of links.flatMap((link) => agents.get(link) ?? [])) {
        agent.links = agent.links.filter((link) => link !== log);
        if (agent.links.length === 0 && !liveAgentLogs?.has(agent.log)) bytes += agent.bytes;
      }
      plan.sessions.push({ ...session, bytes });
    }
    plan.bytesLeft -= bytes;
  }
  return plan;
}
