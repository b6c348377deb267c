import type { RunState } from "../protocol/generated/types.js";
import { isActive } from "../protocol/run-states.js";
import { isTask } from "./activities.js";
import { attentionOf } from "./attention.js";
import type { SessionState } from "./state.js";

/** What only a live runtime knows of a session's agent. */
export interface Presence {
  owner: string;
  listeningPorts: readonly number[];
}

export const ABSENT: Presence = { owner: "", listeningPorts: [] };

/** Whether `runStates` lists the session. */
export const isActiveSession = (state: SessionState): boolean =>
  state.listed && isActive({ state: state.state, agentId: state.agentId, attention: attentionOf(state) });

export const toRunState = (state: SessionState, lastActivityAt: number, presence: Presence = ABSENT): RunState => ({
  sessionId: state.sessionId,
  state: state.state,
  attention: attentionOf(state),
  reusableDraft: state.reusableDraft,
  owner: presence.owner,
  cwd: state.cwd,
  title: state.title,
  since: state.since,
  tasks: state.activities.filter(isTask).map(({ id, title, since }) => ({ id, title, background: true, since })),
  listeningPorts: [...presence.listeningPorts],
  executionId: state.executionId,
  executionRole: state.executionRole,
  lastActivityAt,
  version: state.version,
  interruption: state.interruption,
  agentId: state.agentId,
  lastStopReason: state.lastStopReason,
  parentSessionId: state.parentSessionId,
  pendingRequests: state.requests.length,
  queued: state.queue.length,
});
