// Serves one runtime to any number of hosts.
import { refusal, unknownMethod } from "../protocol/errors.js";
import { METHOD_ACCESS } from "../protocol/generated/access.js";
import type { JsonObject, MethodName, ParamsOf, ResultOf } from "../protocol/generated/types.js";
import { PROTOCOL, VERSION } from "../protocol/identity.js";
import { validateParams } from "../protocol/validate.js";
import type { Dependencies } from "../runtime/core.js";
import type { ConnectionMethod, RuntimeMethod } from "../runtime/methods/handlers.js";
import { Runtime } from "../runtime/runtime.js";
import { Connection, type ConnectionHost } from "./connection.js";
import { FanOut } from "./fan-out.js";
import type { Transport } from "./transport.js";

type ConnectionHandlers = {
  [Name in ConnectionMethod]: (
    server: Server,
    connection: Connection,
    params: ParamsOf<Name>,
    actor: string,
  ) => ResultOf<Name> | Promise<ResultOf<Name>> | undefined;
};

const CONNECTION_HANDLERS: ConnectionHandlers = {
  info: ({ runtime: { journalId } }, { isReadOnly: readOnly }, _, connection) => {
    return { version: VERSION, protocol: PROTOCOL, journalId, pid: process.pid, connection, readOnly };
  },
  shutdown: (server) => server.stopAgents().then(() => null),
  subscribe: (_, connection, { events, sessions }) => void connection.subscribe(events, sessions),
  follow({ runtime }, { following }, params) {
    const cursor = runtime.openCursor(params);
    following.follow(params.sessionId, cursor, params.afterSequence ?? -1);
    return { lastSequence: cursor.lastSequence };
  },
  unfollow: (_, { following }, { sessionId }) => void following.unfollow(sessionId),
};

export class Server implements ConnectionHost {
  readonly runtime: Runtime;
  /** Resolves when a shutdown has stopped every agent and closed every connection, with whether all is on disk. */
  readonly finished: Promise<boolean>;
  readonly #connections = new Set<Connection>();
  readonly #fanOut = new FanOut(this.#connections, () => this.runtime.runStates());
  #stopping: Promise<boolean> | undefined;
  #finish: (isCommitted: Promise<boolean>) => void = () => {};

  constructor(dependencies: Omit<Dependencies, "observer">) {
    this.runtime = new Runtime({ ...dependencies, observer: this.#fanOut });
    this.finished = new Promise((resolve) => {
      this.#finish = resolve;
    });
  }

  /** `greeting` is the events that go first. */
  accept(
    transport: Transport,
    { readOnly = false, greeting = [] }: { readOnly?: boolean; greeting?: object[] } = {},
  ): void {
    const connection = new Connection(transport, readOnly, this);
    this.#connections.add(connection);
    for (const event of greeting) connection.send(JSON.stringify(event), "kept");
    if (this.runtime.outage !== undefined) connection.sendJournalError(this.runtime.outage);
  }

  dispatch(connection: Connection, name: string, given: JsonObject): unknown {
    const method = name as MethodName;
    const access = Object.hasOwn(METHOD_ACCESS, method) ? METHOD_ACCESS[method] : undefined;
    if (!access || (access === "local" && connection.transport.kind === "ws")) throw unknownMethod(name);
    if (connection.isReadOnly && access !== "read") {
      throw refusal("read_only", `the read token does not allow ${name}; connect with the full token`);
    }
    const params = validateParams(method, given);
    const actor = params.owner ? `${connection.id}:${params.owner}` : connection.id;
    if (!Object.hasOwn(CONNECTION_HANDLERS, method)) {
      return this.runtime.call(method as RuntimeMethod, params, { actor, connection });
    }
    return CONNECTION_HANDLERS[method as ConnectionMethod](this, connection, params as never, actor);
  }

  onEnded(connection: Connection): void {
    if (connection.transport.kind === "stdio") {
      void this.stopAgents();
      return;
    }
    this.runtime.connectionEnded(connection.id);
    void connection.close().then(() => this.#connections.delete(connection));
  }

  /** Begins the shutdown, and resolves once the agents are gone. */
  stopAgents(): Promise<boolean> {
    if (!this.#stopping) {
      this.#stopping = this.runtime.shutDown();
      this.#finish(this.#closeConnections(this.#stopping));
    }
    return this.#stopping;
  }

  async #closeConnections(stopping: Promise<boolean>): Promise<boolean> {
    const isCommitted = await stopping;
    this.#fanOut.finish();
    await Promise.all(Array.from(this.#connections, (connection) => connection.close()));
    return isCommitted;
  }
}
