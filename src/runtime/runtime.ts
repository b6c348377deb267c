import { JournalError } from "../journal/errors.js";
import { messageOf, RuntimeError, refusal } from "../protocol/errors.js";
import type { ParamsOf, RunState } from "../protocol/generated/types.js";
import { restartInput } from "../runstate/restart.js";
import type { Retention } from "../store/prune.js";
import { Facet, sessionsWith } from "../store/sessions.js";
import { type Caller, Core, type Dependencies } from "./core.js";
import { agentGone, stopAgent } from "./lifecycle.js";
import { acpMethods } from "./methods/acp.js";
import { agentMethods } from "./methods/agents.js";
import type { Handlers, RuntimeMethod } from "./methods/handlers.js";
import { readMethods } from "./methods/reads.js";
import { sessionMethods } from "./methods/sessions.js";
import { turnMethods } from "./methods/turns.js";
import { belongsTo, releaseAgents } from "./owners.js";
import { type FrameCursor, openCursor } from "./reading.js";
import { startRetention } from "./retention.js";

const HANDLERS: Handlers = { ...agentMethods, ...acpMethods, ...turnMethods, ...sessionMethods, ...readMethods };

/** Everything but the listeners: what a server, or a simulation, drives. */
export class Runtime {
  readonly #core: Core;

  /** Ends the turns and requests that the last runtime left open. */
  constructor(dependencies: Dependencies) {
    const core = new Core(dependencies);
    this.#core = core;
    for (const { state, head } of [...sessionsWith(core.journal, Facet.bound)]) {
      core.sessions.find(state.sessionId)?.apply(restartInput(head.lastActivityAt));
    }
    core.committer.flush();
  }

  get journalId(): string {
    return this.#core.journal.journalId;
  }

  /** Why the journal cannot be written, while it cannot. */
  get outage(): string | undefined {
    return this.#core.committer.outage;
  }

  /** `params` have been validated. The result may be a promise. */
  call<Name extends RuntimeMethod>(method: Name, params: ParamsOf<Name>, caller: Caller): unknown {
    const result = HANDLERS[method](this.#core, params, caller);
    // A response never overtakes the events of earlier frames.
    if (!(result instanceof Promise)) this.#core.committer.flush();
    return result;
  }

  /** Any failure as the error that a host is given. */
  explain(error: unknown): RuntimeError {
    if (error instanceof RuntimeError) return error;
    if (error instanceof JournalError) return refusal("journal_damaged", error.message);
    this.#core.log.error({ err: error }, "a request failed");
    return refusal("internal", `the runtime failed: ${messageOf(error)}`);
  }

  /** As of the last commit. */
  runStates(): RunState[] {
    return this.#core.board.all();
  }

  openCursor(params: ParamsOf<"follow">): FrameCursor {
    return openCursor(this.#core, params);
  }

  connectionEnded(connectionId: string): void {
    releaseAgents(this.#core, (owner) => belongsTo(owner, connectionId));
  }

  /** Prunes from now on, in the background. */
  retain(retention: Retention): void {
    startRetention(this.#core, retention);
  }

  /** Stops every agent and commits. Returns whether all is on disk. */
  async shutDown(): Promise<boolean> {
    const core = this.#core;
    core.isShuttingDown = true;
    const agents = [...core.agents.values()];
    for (const agent of agents) stopAgent(core, agent, "shutdown");
    await Promise.all(agents.map((agent) => agentGone(core, agent)));
    await core.launcher.close();
    if (!core.committer.insist()) return false;
    try {
      core.journal.pack();
    } catch {
      // It only spares the next start some reading.
    }
    return true;
  }
}
