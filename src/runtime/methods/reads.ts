import { refusal } from "../../protocol/errors.js";
import { VERSION } from "../../protocol/identity.js";
import { MIB } from "../../protocol/limits.js";
import { defaultView, historyPage, lifecycle } from "../../store/history.js";
import { listSessions, sessionDetail } from "../../store/rows.js";
import { readTranscript } from "../../store/transcript.js";
import { listedSession, storedSession } from "../reading.js";
import type { Handlers } from "./handlers.js";

const MAX_UNPAGED_MIB = 128;

function whole<Item extends { line: string }>(items: Iterable<Item>): Item[] {
  let characters = 0;
  return Array.from(items, (item) => {
    characters += item.line.length;
    if (characters <= MAX_UNPAGED_MIB * MIB) return item;
    throw refusal(
      "unsupported",
      `the result is larger than ${MAX_UNPAGED_MIB} MiB; page through sessionEvents, or follow`,
    );
  });
}

export const readMethods = {
  ping: () => "pong" as const,
  version: () => VERSION,
  modules: () => [],
  runStates(core) {
    core.committer.flush();
    return core.board.all();
  },
  sessionEvents(core, params) {
    const session = storedSession(core, params.sessionId);
    return session ? historyPage(core.journal, session, params) : [];
  },
  sessionReplay(core, { sessionId }) {
    const session = storedSession(core, sessionId);
    return session ? whole(defaultView(core.journal, session)).map(({ line }) => line) : [];
  },
  sessionLifecycle(core, { sessionId }) {
    const session = storedSession(core, sessionId);
    return session ? whole(lifecycle(core.journal, session)) : [];
  },
  listSessions(core, params) {
    for (const session of core.sessions.live()) session.reindex();
    core.committer.flush();
    return listSessions(core.journal, params, core.board.presenceOf);
  },
  getSession(core, { sessionId, viewer }) {
    const { journal, board, clock, observer } = core;
    const options = {
      viewer,
      presenceOf: board.presenceOf,
      now: clock.now(),
      followers: observer.followersOf(sessionId),
    };
    return sessionDetail(journal, listedSession(core, sessionId), options);
  },
  transcript: (core, { sessionId, before, limit }) =>
    readTranscript(core.journal, listedSession(core, sessionId).log, { before, limit }),
} satisfies Partial<Handlers>;
