import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { ResultOf } from "../../protocol/generated/types.js";
import type { Clock } from "../clock.js";
import type { Committer } from "../commit/committer.js";
import type { Phase } from "../phase.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { RunStateView } from "../sessions/run-state-view.js";

interface Dependencies {
  phase: Phase;
  clock: Clock;
  committer: Pick<Committer, "listeners" | "committed">;
  sessions: Pick<SessionRegistry, "bound">;
  runStates: Pick<RunStateView, "update">;
}

/** Lets an app update itself without cutting a turn, or at least knowing which it cut. */
export function quiesce(dependencies: Dependencies, timeoutMs: number): Promise<ResultOf<"quiesce">> {
  const { phase, clock, committer, sessions, runStates } = dependencies;
  phase.isQuiescing = true;
  for (const session of sessions.bound()) {
    session.tick();
    // Those who wait for a queued delivery read the queue again at each run state.
    if (session.state.queue.length > 0) runStates.update(session);
  }
  return new Promise((resolve) => {
    const interrupted = new Set<string>();
    const cancelTheRest = (): void => {
      for (const session of sessions.bound()) {
        if (!session.state.turn || session.state.turn.cancelledFor.includes("quiesce")) continue;
        interrupted.add(session.id);
        session.apply({ type: "quiesceDeadline" }, RUNTIME_ACTOR);
      }
    };
    let isOverdue = false;
    const cancelDeadline = clock.after(timeoutMs, () => {
      isOverdue = true;
      cancelTheRest();
    });
    // An agent may begin a turn of its own at any time, so each commit is looked at.
    const look = (): void => {
      if (isOverdue) cancelTheRest();
      if (sessions.bound().some(({ state }) => state.turn)) return;
      cancelDeadline();
      committer.listeners.delete(listener);
      resolve(committer.committed({ interrupted: [...interrupted] }));
    };
    const listener = { onCommit: look };
    committer.listeners.add(listener);
    look();
  });
}
