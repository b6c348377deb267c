import type { LogKey } from "../../journal/keys.js";
import { refusal } from "../../protocol/errors.js";
import type { Agent } from "./agent.js";

/** The agents by id. An id is taken until its `exit` event has gone out. */
export class AgentRegistry {
  readonly #byId = new Map<string, Agent>();

  add(agent: Agent): void {
    this.#byId.set(agent.id, agent);
  }

  remove(agent: Agent): void {
    this.#byId.delete(agent.id);
  }

  isTaken(agentId: string): boolean {
    return this.#byId.has(agentId);
  }

  all(): Agent[] {
    return [...this.#byId.values()];
  }

  /** Finds only one that has not exited. */
  find(agentId: string): Agent | undefined {
    const agent = this.#byId.get(agentId);
    return agent?.exitError ? undefined : agent;
  }

  require(agentId: string): Agent {
    const agent = this.find(agentId);
    if (!agent) throw refusal("not_owner", `agent ${agentId} is not owned by anyone: it is not running`);
    return agent;
  }

  /** The agent that will be asked to reopen a session as soon as its handshake is over. */
  aboutToReopen(sessionId: string): Agent | undefined {
    return this.all().find((agent) => agent.backlog && agent.comingSessionIds.has(sessionId));
  }

  /** The logs that are still being written. */
  logs(): Set<LogKey> {
    return new Set(this.all().map(({ log }) => log));
  }

  freeId(preferred: string): string {
    let agentId = preferred;
    for (let count = 2; this.isTaken(agentId); count++) agentId = `${preferred.replace(/~\d+$/, "")}~${count}`;
    return agentId;
  }
}
