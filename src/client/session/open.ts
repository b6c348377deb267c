import type { Following } from "../follow/following.js";
import type { Connection } from "../link/connection.js";
import { ignore, isConnectionLost } from "../link/transport.js";
import type { WaitingPrompts } from "../queue/waiting-prompts.js";
import type { OpenSessionOptions, StartSessionOptions } from "../types.js";
import { Answerer } from "./answerer.js";
import { randomId } from "./ids.js";
import { Ownership } from "./ownership.js";
import { Session } from "./session.js";
import type { StrayRequests } from "./stray-requests.js";
import { Tracker } from "./tracker.js";

/** Makes session objects. */
export class SessionOpener {
  constructor(
    private readonly connection: Connection,
    private readonly following: Following,
    private readonly waiting: WaitingPrompts,
    private readonly strays: StrayRequests,
  ) {}

  async start(options: StartSessionOptions): Promise<Session> {
    const { engine, launch, cwd, mcpServers, meta, extra, info, capabilities, owner, agentId = randomId() } = options;
    const { call } = this.connection;
    const { connection: id } = this.connection.info;
    const ownerId = owner ? `${id}:${owner}` : id;
    const starting = new AbortController();
    let mayBeRunning = false;
    this.strays.add({
      sessionId: undefined,
      handlers: options,
      signal: starting.signal,
      agentId: () => agentId,
      attach: () => call("attachAgent", { agentId, owner, ifOwner: ownerId }),
    });
    try {
      await call("start", { agentId, owner, launch: { cwd, ...launch, engine } });
      mayBeRunning = true;
      if (info || capabilities) await call("initialize", { agentId, owner, info, capabilities });
      const { sessionId } = await call("sessionNew", { agentId, owner, cwd, mcpServers, meta, extra });
      starting.abort();
      return await this.#track(sessionId, options, true);
    } catch (error) {
      starting.abort(error);
      // Nobody else knows of this agent, so nobody else would stop it.
      if (isConnectionLost(error) && (mayBeRunning || !options.agentId)) this.#stopLater(agentId).catch(ignore);
      else if (mayBeRunning) await call("stop", { agentId, owner }).catch(ignore);
      throw error;
    }
  }

  async #stopLater(agentId: string): Promise<void> {
    const persist = this.connection.persistently();
    if (await persist("attachAgent", { agentId })) await persist("stop", { agentId });
  }

  async open(sessionId: string, options: OpenSessionOptions): Promise<Session> {
    const { owner, ifOwner } = options;
    const shared = options.shared || this.connection.info.readOnly;
    if (!shared) await this.connection.call("attachSession", { sessionId, owner, ifOwner });
    return this.#track(sessionId, { ...options, shared }, false);
  }

  async #track(sessionId: string, options: OpenSessionOptions, startedAgent: boolean): Promise<Session> {
    const detail = await this.connection.call("getSession", { sessionId });
    const actor = { owner: options.owner, shared: options.shared ?? false };
    const tracker = new Tracker(this.connection, this.following, actor, detail);
    const ownership = new Ownership(tracker, detail.owner);
    new Answerer(tracker, ownership, options).start(detail);
    this.strays.add({
      sessionId,
      handlers: options,
      signal: tracker.signal,
      agentId: () => tracker.agentId,
      lastAgentId: () => tracker.lastAgentId,
      isWaking: () => tracker.isWaking,
      ...(!actor.shared && { attach: () => ownership.takeBack(tracker.persist) }),
    });
    return new Session(tracker, ownership, this.waiting, startedAgent);
  }
}
