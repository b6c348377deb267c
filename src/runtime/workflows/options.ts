// Sets a session's option on its agent, or stores it for the next one.
import { isAgentRefusal } from "../../protocol/agent-failures.js";
import { handedOff } from "../../protocol/errors.js";
import type { OptionValue, ParamsOf } from "../../protocol/generated/types.js";
import { type Choice, catalogAfterResult, EMPTY_CATALOG } from "../../runstate/catalog.js";
import { choiceOf } from "../../runstate/options.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import { inOrder } from "../agents/handshake.js";
import type { AgentRegistry } from "../agents/registry.js";
import type { Committer } from "../commit/committer.js";
import type { Outbound } from "../routing/outbound.js";
import { updateCatalog } from "../sessions/catalog.js";
import type { SessionRegistry } from "../sessions/registry.js";
import type { Session } from "../sessions/session.js";

interface Dependencies {
  committer: Pick<Committer, "committed">;
  agents: Pick<AgentRegistry, "aboutToReopen">;
  sessions: Pick<SessionRegistry, "require" | "successorOf">;
  outbound: Pick<Outbound, "request">;
}

function choiceFor(session: Session, option: string, value: OptionValue): Choice {
  const abilities = session.agent?.abilities ?? session.get(Entries.origin)?.abilities;
  return choiceOf(session.get(Entries.catalog) ?? EMPTY_CATALOG, option, value, abilities?.protocolVersion ?? 1);
}

export class Options {
  constructor(private readonly dependencies: Dependencies) {}

  async set(params: ParamsOf<"setOption">, actor: string): Promise<null> {
    const { committer, agents, sessions } = this.dependencies;
    const { sessionId, option, value } = params;
    const again = (): Promise<null> => this.set(params, actor);
    const reopener = agents.aboutToReopen(sessionId);
    if (reopener) return inOrder(reopener, again);
    const session = sessions.require(sessionId);
    // A recovery restores the choices that it began with.
    if (session.recovery) return session.recovery.then(again, again);
    const { agent } = session;
    if (agent) {
      try {
        if (agent.isUsable) return await this.setOn(agent, session, [option, value], actor);
      } catch (error) {
        if (isAgentRefusal(error) || agent.isUsable) throw error;
      }
      return agent.gone().then(again);
    }
    const successor = sessions.successorOf(session);
    if (successor) throw handedOff(sessionId, successor.id);
    const choice = choiceFor(session, option, value);
    updateCatalog(session, actor, (catalog) => catalogAfterResult(catalog, choice.method, choice.params, {}));
    return committer.committed(null, session);
  }

  /** The agent's response is what stores the choice. */
  async setOn(agent: Agent, session: Session, [option, value]: [string, OptionValue], actor: string): Promise<null> {
    const { method, params } = choiceFor(session, option, value);
    await this.dependencies.outbound.request(agent, { method, params: { sessionId: session.id, ...params }, actor });
    return null;
  }
}
