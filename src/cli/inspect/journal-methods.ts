// The reading methods that the page calls, answered from a journal on disk.
import type { JournalReader } from "../../journal/reader.js";
import type { MethodName, ParamsOf, ResultOf, RunState } from "../../protocol/generated/types.js";
import { PROTOCOL, VERSION } from "../../protocol/identity.js";
import { isActive, toRunState } from "../../runstate/run-state.js";
import { BOARD_FACETS } from "../../runtime/board.js";
import { listedSession, openCursor, type Reading } from "../../runtime/reading.js";
import type { Connection } from "../../server/connection.js";
import { historyPage } from "../../store/history.js";
import { sessionViewer, storedTranscript } from "../../store/reading.js";
import { listSessions, sessionDetail, sessionRow } from "../../store/rows.js";
import { type StoredSession, sessionsWith } from "../../store/sessions.js";

export type JournalMethods = {
  [Name in MethodName]?: (params: ParamsOf<Name>, page: Connection) => ResultOf<Name> | undefined;
} & { runStates(): RunState[] };

export function journalMethods(journal: JournalReader, directory: string): JournalMethods {
  const reading: Reading = { journal, committer: { flush() {} } };
  const view = sessionViewer(directory);
  const session = (sessionId: string): StoredSession => view(listedSession(reading, sessionId));
  return {
    ping: () => "pong",
    info(_, { id: connection }) {
      const { journalId } = journal;
      return { version: VERSION, protocol: PROTOCOL, journalId, pid: process.pid, connection, readOnly: true };
    },
    subscribe: ({ events, sessions }, page) => void page.subscribe(events, sessions),
    runStates() {
      const stored = BOARD_FACETS.flatMap((facet) => Array.from(sessionsWith(journal, facet), view));
      const shown = new Map(stored.filter(({ state }) => isActive(state)).map((found) => [found.log, found]));
      return Array.from(shown.values(), ({ state, head }) => toRunState(state, head.lastActivityAt));
    },
    listSessions(params) {
      const { sessions, nextCursor } = listSessions(journal, params);
      return { sessions: sessions.map(({ sessionId }) => sessionRow(journal, session(sessionId))), nextCursor };
    },
    getSession: ({ sessionId }) => sessionDetail(journal, session(sessionId), { now: Date.now(), followers: [] }),
    sessionEvents: (params) => historyPage(journal, session(params.sessionId), params),
    transcript: ({ sessionId, before, limit }) =>
      storedTranscript(journal, directory, listedSession(reading, sessionId), { before, limit }),
    follow(params, { following }) {
      const cursor = openCursor(reading, params);
      following.follow(params.sessionId, cursor, params.afterSequence ?? -1);
      return { lastSequence: cursor.lastSequence };
    },
    unfollow: ({ sessionId }, { following }) => void following.unfollow(sessionId),
  };
}
