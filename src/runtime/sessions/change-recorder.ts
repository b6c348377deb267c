import type { Labels } from "../../protocol/generated/types.js";
import { type ChangeDetails, changesBetween } from "../../runstate/changes.js";
import type { SessionState } from "../../runstate/state.js";
import { changesOf, type NewChange } from "../../store/changes/write.js";
import type { Clock } from "../clock.js";

/** The most that an agent may do in a session that it has not confirmed, and still have all of it logged. */
const MAX_EARLY_CHANGES = 1000;

interface Dependencies {
  clock: Clock;
  labelsOf(state: SessionState): Labels;
  stage(change: NewChange): void;
}

/** Stages one session's changes. The log has none of a session until it is listed, and `sessionCreated` first. */
export class ChangeRecorder {
  /** Turns and requests that began before the session was listed. */
  readonly #early: ChangeDetails[] = [];

  constructor(private readonly dependencies: Dependencies) {}

  recordStep(before: SessionState, after: SessionState, actor: string, events: readonly ChangeDetails[]): void {
    if (after.listed) this.record(after, changesBetween(before, after, actor, [...this.#early.splice(0), ...events]));
    else this.#early.push(...events.slice(0, MAX_EARLY_CHANGES - this.#early.length));
  }

  record(state: SessionState, details: readonly ChangeDetails[]): void {
    if (details.length === 0 || !state.listed) return;
    const { clock, labelsOf, stage } = this.dependencies;
    const subject = { at: clock.now(), sessionId: state.sessionId, labels: labelsOf(state) };
    for (const change of changesOf(subject, details)) stage(change);
  }
}
