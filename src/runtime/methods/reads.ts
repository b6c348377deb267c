// Reads see only what is committed, and commit first so that they see all that came before them.
import { VERSION } from "../../protocol/identity.js";
import type { Queries } from "../../store/queries.js";
import type { Committer } from "../commit/committer.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { RunStateView } from "../sessions/run-state-view.js";
import type { ChangeWaits } from "../workflows/change-waits.js";
import type { Handlers } from "./handlers.js";

interface Dependencies {
  committer: Pick<Committer, "flush">;
  queries: Queries;
  sessions: Pick<SessionRegistry, "bound" | "peek">;
  runStates: Pick<RunStateView, "all">;
  changeWaits: Pick<ChangeWaits, "read">;
}

export function readMethods({ committer, queries, sessions, runStates, changeWaits }: Dependencies) {
  const committed = (): Queries => {
    committer.flush();
    return queries;
  };
  return {
    ping: () => "pong" as const,
    version: () => VERSION,
    modules: () => [],
    runStates() {
      committer.flush();
      return runStates.all();
    },
    listSessions(params) {
      for (const session of sessions.bound()) session.reindex();
      return committed().listSessions(params);
    },
    changes(params, { connection }) {
      committer.flush();
      return changeWaits.read(params, connection.id);
    },
    getSession(params) {
      // Active time is read by the date, and the step is what notices that the date has jumped.
      const session = sessions.peek(params.sessionId);
      if (session?.state.turn) session.tick();
      return committed().getSession(params);
    },
    sessionEvents: (params) => committed().sessionEvents(params),
    sessionReplay: (params) => committed().sessionReplay(params),
    sessionLifecycle: (params) => committed().sessionLifecycle(params),
    transcript: (params) => committed().transcript(params),
    queue: (params) => committed().queue(params),
  } satisfies Partial<Handlers>;
}
