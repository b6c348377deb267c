import type { AgentAbilities } from "../protocol/acp.js";
import type { RuntimeError } from "../protocol/errors.js";
import type { JsonObject, Launch, RequestId, StopCause } from "../protocol/generated/types.js";
import { SecretMask } from "../protocol/mask.js";
import { Entries } from "../store/entries.js";
import { Facet } from "../store/sessions.js";
import type { AgentProcess } from "../supervisor/types.js";
import type { Core } from "./core.js";
import { LogWriter } from "./log-writer.js";
import type { ObservedAgent } from "./observer.js";
import { OpenRequests } from "./open-requests.js";
import type { Session } from "./session.js";

const MAX_FORMER_SESSIONS = 1024;

export type Answer = { result: unknown } | { error: RuntimeError };

/** A request that the agent has yet to answer. */
export interface SentRequest {
  method: string;
  /** Whole, secrets included. Not kept for prompts, which can be large. */
  params: unknown;
  sessionId: string | undefined;
  sequence: number;
  /** A host sent it with `send`, and reads the answer from `inbound`. */
  isRaw: boolean;
  /** It brought its session onto the agent, so its failure takes the session off again. */
  isOpening?: boolean;
  /** Until it is answered, its session's updates are history told again. */
  isReopening?: boolean;
  /** Called in frame order, before the commit. */
  onAnswer?: ((answer: Answer) => void) | undefined;
}

export interface Handshake {
  params: JsonObject;
  result?: JsonObject;
  waiting: ((answer: Answer) => void)[];
}

/** One agent process, and the log of its frames that belong to no session. */
export class Agent extends LogWriter implements ObservedAgent {
  process!: AgentProcess;
  pid: number | undefined;
  readonly startedAt: number;
  readonly sessions = new Map<string, Session>();
  readonly sent = new Map<unknown, SentRequest>();
  readonly incoming = new OpenRequests();
  readonly mask = new SecretMask();
  handshake: Handshake | undefined;
  abilities: AgentAbilities | null = null;
  /** Writes that wait, in order, for a handshake that one of them began. */
  backlog: (() => void)[] | undefined;
  /** The sessions that those writes are to reopen. */
  readonly comingSessionIds = new Set<string>();
  provider: string;
  providerRevision: number | null;
  /** The params of its successful `providers/set` requests, by provider. */
  readonly providerSettings = new Map<unknown, unknown>();
  lastFrameAt: number;
  releasedAt = 0;
  stopping: { cause: StopCause; problem: string | undefined } | undefined;
  /** What calls fail with once it is gone. */
  exitError: RuntimeError | undefined;
  /** Called once its process tree is gone. */
  readonly exitWatchers: (() => void)[] = [];
  cancelIdleWatch: (() => void) | undefined;
  readonly #formerSessionIds = new Set<string>();
  readonly #holds = new Set<unknown>();
  #requestCount = 0;

  constructor(
    core: Core,
    readonly id: string,
    readonly launch: Launch,
    public owner: string,
  ) {
    super(core, core.journal.allocateLog(), undefined, undefined, true);
    this.startedAt = this.lastFrameAt = core.clock.now();
    this.provider = launch.provider ?? "";
    this.providerRevision = launch.providerRevision ?? null;
  }

  get isUsable(): boolean {
    return !this.stopping && !this.exitError;
  }

  get isHeld(): boolean {
    return this.#holds.size > 0;
  }

  hold(reason: unknown): void {
    if (this.#holds.add(reason).size === 1) this.process.pause();
  }

  release(reason: unknown): void {
    if (!this.#holds.delete(reason) || this.isHeld) return;
    this.releasedAt = this.core.clock.now();
    this.process.resume();
  }

  /** The runtime's own ids are strings, since hosts on the raw channel count from 0 or 1. */
  freeId(preferred = `runtime:${++this.#requestCount}`): RequestId {
    let id = preferred;
    while (this.sent.has(id)) id = `${preferred}:${++this.#requestCount}`;
    return id;
  }

  /** It may still write to a session that it was asked about, or that has left it. */
  noteAskedAbout(sessionId: string): void {
    const ids = this.#formerSessionIds.add(sessionId);
    if (ids.size > MAX_FORMER_SESSIONS) ids.delete(ids.keys().next().value as string);
  }

  wasAskedAbout(sessionId: string): boolean {
    return this.#formerSessionIds.has(sessionId);
  }

  /** An agent that never exchanges a frame leaves no log. */
  beginLog(): void {
    const { id: agentId, launch, startedAt } = this;
    if (!this.get(Entries.agent)) this.put(Entries.agent, { agentId, engine: launch.engine, startedAt });
  }

  protected facets(): string[] {
    return [Facet.agentLogs];
  }
}
