import { messageOf, type RuntimeError } from "../../protocol/errors.js";
import type { Events, EventType, RuntimeEvent } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import type { ClientEvents, LinkOptions, LinkStatus, RuntimeInfo } from "../types.js";
import { backoffMs } from "./backoff.js";
import { Emitter } from "./emitter.js";
import { type Call, Link } from "./link.js";
import { clientClosed, connectionLost, type Dial, ignore, isConnectionLost } from "./transport.js";

const DEFAULT_TIMEOUT_MS = 30_000;
/** The runtime forgets a dead connection within a minute, so only recent ids can still own anything. */
const MAX_FORMER_IDS = 1000;

interface ConnectionEvents extends ClientEvents {
  /** A `frames` or `gap` event with its size, for the buffers that hold it. */
  followed: { event: Events["frames" | "gap"]; characters: number };
}

const OWN_EVENTS: ReadonlySet<string> = new Set(["link", "journalReplaced", "followed"]);
const ALWAYS_SUBSCRIBED: EventType[] = ["frames", "gap", "lagged"];

/** A series of links to one runtime that looks like one. */
export class Connection {
  status: LinkStatus = { state: "reconnecting", attempt: 0, delayMs: 0, error: connectionLost("not yet connected") };
  info!: RuntimeInfo;
  /** The owner ids that this client has had, the current one last. */
  ids: string[] = [];
  /** Of the listeners that the latest link was told of. */
  addresses: string[] = [];
  /** Run on each new link before anything else may use it. */
  readonly restorers = new Set<(call: Call) => Promise<unknown>>();
  readonly #events = new Emitter<ConnectionEvents>();
  #link: Link | undefined;
  #subscription = "";
  #retry: ReturnType<typeof setTimeout> | undefined;

  private constructor(
    private readonly dial: Dial,
    private readonly options: LinkOptions,
  ) {}

  /** The first attempt is not repeated: a wrong address should fail at once. */
  static async open(dial: Dial, options: LinkOptions): Promise<Connection> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    if (!(timeoutMs > 0)) throw new RangeError(`timeoutMs must be a positive number, not ${timeoutMs}`);
    const connection = new Connection(dial, options);
    await connection.#connect();
    return connection;
  }

  readonly call: Call = (method, params) =>
    this.status.state === "connected" ? (this.#link as Link).call(method, params) : Promise.reject(this.status.error);

  /** For calls that are safe to repeat: each is made again on every new link, until it is answered or `signal` aborts. */
  persistently(signal?: AbortSignal): Call {
    return async (method, params) => {
      for (;;) {
        if (this.status.state !== "connected") await this.whenConnected();
        signal?.throwIfAborted();
        try {
          return await this.call(method, params);
        } catch (error) {
          if (!isConnectionLost(error)) throw error;
        }
      }
    };
  }

  on<Type extends keyof ConnectionEvents>(type: Type, listener: (event: ConnectionEvents[Type]) => void): () => void {
    const off = this.#events.on(type, listener);
    this.#subscribe();
    return () => {
      off();
      this.#subscribe();
    };
  }

  whenConnected(): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (status: LinkStatus): void => {
        if (status.state === "reconnecting") return;
        off();
        if (status.state === "connected") resolve();
        else reject(status.error);
      };
      const off = this.#events.on("link", check);
      check(this.status);
    });
  }

  async close(error: RuntimeError = clientClosed()): Promise<void> {
    clearTimeout(this.#retry);
    if (this.status.state !== "closed") this.#setStatus({ state: "closed", error });
    await this.#link?.close(error);
  }

  async #connect(): Promise<void> {
    const link = new Link(
      this.dial,
      {
        onEvent: (event, characters) => this.#onEvent(event, characters),
        onLost: (error) => this.status.state === "connected" && this.#reconnect(error, 1),
      },
      this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    );
    this.#link = link;
    this.#subscription = "";
    this.addresses = [];
    try {
      this.#subscribe();
      this.#identify(await link.call("info", {}));
      await Promise.all([...this.restorers].map((restore) => restore(link.call)));
      if (link.lost) throw link.lost;
    } catch (error) {
      await link.close(connectionLost(messageOf(error)));
      throw error;
    }
    this.#setStatus({ state: "connected" });
  }

  #identify(info: RuntimeInfo): void {
    const previous = this.info?.journalId ?? info.journalId;
    this.info = info;
    this.ids = [...this.ids.slice(-MAX_FORMER_IDS), info.connection];
    if (previous !== info.journalId) this.#events.emit("journalReplaced", { previous, current: info.journalId });
  }

  #reconnect(error: RuntimeError, attempt: number): void {
    if (this.status.state === "closed") return;
    const tokenRefused = asObject(error.data).status === 401;
    const delayMs = tokenRefused ? undefined : backoffMs(this.options.reconnect ?? true, attempt);
    if (delayMs === undefined) {
      this.close(error);
      return;
    }
    this.#retry = setTimeout(
      () => this.#connect().catch((failure: RuntimeError) => this.#reconnect(failure, attempt + 1)),
      delayMs,
    );
    this.#setStatus({ state: "reconnecting", attempt, delayMs, error });
  }

  #setStatus(status: LinkStatus): void {
    this.status = status;
    this.#events.emit("link", status);
  }

  /** Asks for just the events that have a listener, so the runtime builds no others. */
  #subscribe(): void {
    const listened = this.#events.types.filter((type) => !OWN_EVENTS.has(type)) as EventType[];
    const events = [...new Set([...ALWAYS_SUBSCRIBED, ...listened])].sort();
    if (events.join() === this.#subscription) return;
    this.#subscription = events.join();
    this.#link?.call("subscribe", { events }).catch(ignore);
  }

  #onEvent(event: RuntimeEvent, characters: number): void {
    if (event.type === "frames" || event.type === "gap") this.#events.emit("followed", { event, characters });
    if (event.type === "ready" && event.transport !== "stdio") {
      this.addresses = [...this.addresses, event.url ?? `unix://${event.path}`];
    }
    this.#events.emit(event.type, event);
  }
}
