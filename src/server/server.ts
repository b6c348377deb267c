// Serves one runtime to any number of hosts.
import { type RuntimeError, refusal } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import type { Log } from "../protocol/log.js";
import { validateParams } from "../protocol/validate.js";
import type { RuntimeMethod } from "../runtime/methods/handlers.js";
import { type Dependencies, Runtime } from "../runtime/runtime.js";
import { authorize, type Principal } from "./access.js";
import { Connection, type ConnectionHost } from "./connection.js";
import { type ConnectionHandlers, connectionMethods } from "./connection-methods.js";
import { FanOut } from "./fan-out.js";
import type { Transport } from "./transport.js";

export class Server implements ConnectionHost {
  readonly runtime: Runtime;
  /** Resolves when a shutdown has stopped every agent and closed every connection, with whether all is on disk. */
  readonly finished: Promise<boolean>;
  readonly #connections = new Set<Connection>();
  readonly #fanOut: FanOut;
  readonly #handlers: ConnectionHandlers;
  #loss: RuntimeError | undefined;
  #stopping: Promise<boolean> | undefined;
  #finish: (isCommitted: Promise<boolean>) => void = () => {};

  constructor(dependencies: Omit<Dependencies, "observer">) {
    this.#fanOut = new FanOut(this.#connections, () => this.runtime.runStates(), dependencies.log);
    this.runtime = new Runtime({ ...dependencies, observer: this.#fanOut });
    this.#handlers = connectionMethods(this.runtime);
    this.finished = new Promise((resolve) => {
      this.#finish = resolve;
    });
    dependencies.journal.onLost = (error) => this.#onJournalLost(error, dependencies.log);
  }

  get isStopping(): boolean {
    return this.#stopping !== undefined;
  }

  /** `greeting` is the events that go first. */
  accept(transport: Transport, principal: Principal, greeting: object[] = []): void {
    const connection = new Connection(transport, principal, this);
    this.#connections.add(connection);
    for (const event of greeting) connection.send(JSON.stringify(event), "kept");
    if (this.runtime.outage !== undefined) connection.sendJournalError(this.runtime.outage);
  }

  dispatch(connection: Connection, method: string, given: JsonObject): unknown {
    authorize(connection.principal, method);
    const params = validateParams(method, given);
    if (this.#loss && method !== "shutdown") throw this.#loss;
    const actor = params.owner ? `${connection.id}:${params.owner}` : connection.id;
    if (method === "shutdown") return this.stopAgents().then(() => null);
    if (Object.hasOwn(this.#handlers, method)) {
      return this.#handlers[method as keyof ConnectionHandlers](params as never, connection, actor);
    }
    return this.runtime.call(method as RuntimeMethod, params, { actor, connection });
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

  /** No commit can succeed any more, so waiting for one, as on a full disk, would be waiting for ever. */
  #onJournalLost({ message: cause }: Error, log: Log): void {
    if (this.#loss) return;
    const loss = refusal("journal_unavailable", `${cause}, so nothing can be stored, and the runtime is stopping`);
    this.#loss = loss;
    log.error({}, loss.message);
    // Not from within the commit that found it.
    queueMicrotask(() => {
      for (const connection of this.#connections) {
        connection.sendJournalError(loss.message);
        connection.failUnanswered(loss);
      }
      void this.stopAgents();
    });
  }

  async #closeConnections(stopping: Promise<boolean>): Promise<boolean> {
    const isCommitted = await stopping;
    this.#fanOut.finish();
    await Promise.all(Array.from(this.#connections, (connection) => connection.close()));
    return isCommitted && !this.#loss;
  }
}
