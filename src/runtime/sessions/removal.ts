import type { LogKey } from "../../journal/keys.js";
import type { JournalReader } from "../../journal/reader.js";
import { refusal } from "../../protocol/errors.js";
import type { SessionState } from "../../runstate/state.js";
import { deletionChanges, removeSession } from "../../store/deletion.js";
import { Entries } from "../../store/entries.js";
import { findSession } from "../../store/sessions.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Clock } from "../clock.js";
import type { Committer } from "../commit/committer.js";
import type { Writer } from "../commit/staging.js";
import type { SessionRegistry } from "./registry.js";

interface Dependencies {
  journal: JournalReader;
  clock: Clock;
  committer: Committer;
  agents: Pick<AgentRegistry, "logs">;
  sessions: Pick<SessionRegistry, "peek" | "forgetIfAtRest">;
  /** Lets go of what is in memory of a session whose removal is on disk. */
  onRemoved(state: SessionState): void;
}

/** Deletes from the journal, for hosts and for retention. */
export class Removal {
  constructor(private readonly dependencies: Dependencies) {}

  deleteSession(sessionId: string, actor: string): void {
    const { journal, clock, committer, agents, sessions, onRemoved } = this.dependencies;
    committer.flush();
    const stored = findSession(journal, sessionId);
    const open = sessions.peek(sessionId);
    if (open?.agent || open?.recovery) {
      throw refusal("session_live", `session ${sessionId} is on a live agent; stop it with stopSession first`);
    }
    const outage = committer.outageRefusal();
    if (outage && open && committer.has(open)) throw outage;
    if (!stored) return;
    const removal: Writer = {
      write: (transaction) => removeSession(transaction, stored, agents.logs()),
      seal() {
        if (open) sessions.forgetIfAtRest(open);
        onRemoved(stored.state);
      },
    };
    committer.commitAlone(removal, deletionChanges(journal, stored.state, clock.now(), actor));
  }

  /** Does nothing while the agent runs, or a session that it served is stored. */
  deleteAgentLog(log: LogKey): void {
    const { journal, committer, agents } = this.dependencies;
    committer.flush();
    if (agents.logs().has(log) || Entries.link.all(journal, log).length > 0) return;
    committer.commitAlone({ write: (transaction) => transaction.drop(log) });
  }
}
