// Marking, naming, configuring and deleting stored sessions.
import { invalidParams } from "../../protocol/errors.js";
import { Entries } from "../../store/entries.js";
import { Facet, sessionsWith } from "../../store/sessions.js";
import { sessionInCustody } from "../owners.js";
import { deleteSession } from "../removal.js";
import type { Session } from "../session.js";
import type { Handlers } from "./handlers.js";

function tellSubagents(session: Session): void {
  for (const child of session.subagents) {
    child.apply({ type: "tick" });
    tellSubagents(child);
  }
}

export const sessionMethods = {
  markRead(core, { sessionId, version, viewer }) {
    // A turn whose end is not on disk yet has been seen by nobody.
    core.committer.flush();
    const session = core.sessions.findListed(sessionId);
    if (!session) return null;
    const { turnsEnded, versionAtTurnEnd, version: shown } = session.committed.state;
    if (viewer !== undefined && (version ?? shown) >= versionAtTurnEnd) {
      session.put(Entries.viewerMark, { viewer, turnsEnded }, viewer);
    }
    session.apply({ type: "markRead", version: version ?? shown });
    return core.committer.committed(null);
  },
  setSessionTitle(core, { sessionId, title }) {
    core.sessions.require(sessionId).apply({ type: "setTitle", title });
    return core.committer.committed(null);
  },
  releaseExecution(core, { executionId }) {
    core.committer.flush();
    const stored = Array.from(sessionsWith(core.journal, Facet.execution(executionId)), ({ state }) => state.sessionId);
    const holders = stored.flatMap((sessionId) => core.sessions.find(sessionId) ?? []);
    for (const session of holders) {
      if (session.state.executionId === executionId) session.apply({ type: "releaseExecution" });
    }
    return core.committer.committed(holders.length > 0);
  },
  configureSession(core, { sessionId, labels, budget, permissions }, caller) {
    const titled = permissions?.allow?.findIndex((rule) => rule.title !== undefined) ?? -1;
    if (titled !== -1) {
      const why = "`git *` would also let `git status && rm -r .` through; allow by kind";
      throw invalidParams(`permissions.allow.${titled}.title is refused: ${why}`);
    }
    const session = sessionInCustody(core, caller, sessionId);
    session.apply({
      type: "configure",
      labels,
      settings: { ...(budget && { budget }), ...(permissions && { permissions }) },
    });
    tellSubagents(session);
    return core.committer.committed(null);
  },
  deleteSession(core, { sessionId }) {
    deleteSession(core, sessionId);
    return null;
  },
} satisfies Partial<Handlers>;
