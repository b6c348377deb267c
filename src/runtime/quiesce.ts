import type { ResultOf } from "../protocol/generated/types.js";
import type { Core } from "./core.js";

/** Lets an app update itself without cutting a turn, or at least knowing which it cut. */
export function quiesce(core: Core, timeoutMs: number): Promise<ResultOf<"quiesce">> {
  const { sessions, board, clock, committer } = core;
  core.isQuiescing = true;
  for (const session of sessions.live()) session.apply({ type: "tick" });
  return new Promise((resolve) => {
    const interrupted = new Set<string>();
    const cancelTheRest = (): void => {
      for (const session of sessions.live()) {
        if (!session.state.turn || session.state.turn.cancelledFor.includes("quiesce")) continue;
        interrupted.add(session.id);
        session.apply({ type: "quiesceDeadline" });
      }
    };
    let isOverdue = false;
    const cancelDeadline = clock.after(timeoutMs, () => {
      isOverdue = true;
      cancelTheRest();
    });
    // An agent may begin a turn of its own at any time, so each change is looked at.
    const look = (): void => {
      if (isOverdue) cancelTheRest();
      if (sessions.live().some(({ state }) => state.turn)) return;
      cancelDeadline();
      board.watchers.delete(watcher);
      resolve(committer.committed({ interrupted: [...interrupted] }));
    };
    const watcher = (): void => clock.soon(look);
    board.watchers.add(watcher);
    look();
  });
}
