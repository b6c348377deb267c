import { refusal } from "../../protocol/errors.js";
import { NOTE_PREFIX } from "../../protocol/frame.js";
import type { FollowedFrame, Notes, RunState, SessionDetail } from "../../protocol/generated/types.js";
import type { Following } from "../follow/following.js";
import type { Connection } from "../link/connection.js";
import { Emitter } from "../link/emitter.js";
import type { Call } from "../link/link.js";
import { ignore } from "../link/transport.js";
import { Progress } from "./progress.js";

interface TrackerEvents {
  frame: FollowedFrame;
  runState: RunState;
  closed: unknown;
}

/** Who a session object acts as. */
export interface Actor {
  owner: string | undefined;
  shared: boolean;
}

export function noteOf<Name extends keyof Notes>(frame: FollowedFrame, name: Name): Notes[Name] | undefined {
  const { direction, message } = frame;
  return direction === "in" && message.method === NOTE_PREFIX + name ? (message.params as Notes[Name]) : undefined;
}

/** Reads one session's frames as they come, waiting for no user, on behalf of its turns and open requests. */
export class Tracker {
  readonly events = new Emitter<TrackerEvents>();
  readonly sessionId: string;
  readonly progress: Progress;
  /** Makes a call that is safe to repeat, across reconnects, while this is open. */
  readonly persist: Call;
  /** A call of this object has begun a wake, which goes on if that call is withdrawn. */
  isWaking = false;
  /** The user's loops over the turn that is running. */
  turnReaders: ReadonlySet<Progress> = new Set();
  /** As of the latest run state. */
  agentId: string | null;
  /** The latest that was not `null`. */
  lastAgentId: string | null;
  #wakingCalls = 0;
  readonly #journalId: string;
  readonly #closer = new AbortController();
  readonly signal = this.#closer.signal;

  constructor(
    readonly connection: Connection,
    private readonly following: Following,
    readonly actor: Actor,
    { sessionId, lastSequence, agentId }: SessionDetail,
  ) {
    this.sessionId = sessionId;
    this.agentId = this.lastAgentId = agentId;
    this.progress = new Progress(lastSequence);
    this.persist = connection.persistently(this.signal);
    this.#journalId = connection.info.journalId;
    const onRunState = (session: RunState): void => {
      if (session.sessionId !== sessionId) return;
      this.agentId = session.agentId;
      this.lastAgentId = session.agentId ?? this.lastAgentId;
      if (session.agentId !== null && this.#wakingCalls === 0) this.isWaking = false;
      this.events.emit("runState", session);
    };
    // Events may have been missed.
    const reread = (): unknown => connection.call("getSession", { sessionId }).then(onRunState, ignore);
    const disposers = [
      connection.on("runState", ({ session }) => onRunState(session)),
      connection.on("lagged", reread),
      connection.on("link", ({ state }) => state === "connected" && reread()),
      connection.on("journalReplaced", () =>
        this.close(refusal("journal_mismatch", `the journal that held session ${sessionId} was replaced`)),
      ),
    ];
    for (const dispose of disposers) this.events.on("closed", dispose);
    this.#track().catch((error: unknown) => this.close(error));
  }

  async *batches(afterSequence: number, signal: AbortSignal): AsyncGenerator<FollowedFrame[], void> {
    const { sessionId } = this;
    for await (const event of this.following.follow(sessionId, { afterSequence, journalId: this.#journalId, signal })) {
      if (event.type === "frames") yield event.frames;
      else {
        const { from, to } = event;
        throw refusal("unknown_session", `frames ${from} to ${to} of session ${sessionId} were removed`, { from, to });
      }
    }
  }

  /** Whether the owner is this client, on this link or on an earlier one that the runtime may still think alive. */
  isUs(ownerId: string): boolean {
    const { owner } = this.actor;
    return this.connection.ids.some((id) => ownerId === (owner ? `${id}:${owner}` : id));
  }

  /** The session as it is now, once every frame up to then has been seen. */
  async catchUp(): Promise<SessionDetail> {
    const detail = await this.persist("getSession", { sessionId: this.sessionId });
    await this.progress.reached(detail.lastSequence);
    this.signal.throwIfAborted();
    return detail;
  }

  /** For a call that may wake the session. */
  mayWake<Result>(call: Promise<Result>): Promise<Result> {
    this.#wakingCalls++;
    this.isWaking = true;
    const settle = (isOver: boolean): void => {
      if (--this.#wakingCalls === 0 && (isOver || this.agentId !== null)) this.isWaking = false;
    };
    call.then(
      () => settle(false),
      () => settle(true),
    );
    return call;
  }

  close(reason: unknown): void {
    if (this.signal.aborted) return;
    this.#closer.abort(reason);
    this.events.emit("closed", reason);
    this.progress.finish();
  }

  async #track(): Promise<void> {
    for await (const frames of this.batches(this.progress.sequence, this.signal)) {
      for (const frame of frames) {
        if (this.signal.aborted) return;
        this.events.emit("frame", frame);
        this.progress.advance(frame.sequence);
      }
    }
  }
}
