// One session's frames, each once and in order. They come from live events while the editor keeps up, and from the
// journal whenever it does not, or events were dropped; so a slow editor costs no memory and loses nothing.
import type { Client } from "../client/index.js";
import type { Direction, JsonObject } from "../protocol/generated/types.js";
import type { Editor } from "./editor.js";
import type { Account } from "./sign-ins.js";

export interface FeedFrame {
  sequence: number;
  direction: Direction;
  message: JsonObject;
  replay: boolean;
  /** Set only for a frame from a live event; the journal's pages do not name the agent. */
  agentId?: string;
}

/** Reads a page of the journal. The runtime gives a request that is no longer open as a note. */
export async function readPage(
  client: Pick<Client, "call">,
  sessionId: string,
  afterSequence?: number,
): Promise<FeedFrame[]> {
  const page = await client.call("sessionEvents", { sessionId, afterSequence });
  return page.map(({ sequence, direction, line, replay = false }) => {
    return { sequence, direction, replay, message: JSON.parse(line) };
  });
}

export interface FeedDependencies {
  client: Pick<Client, "call">;
  editor: Pick<Editor, "isBehind" | "drained">;
  /** False once the editor has closed the session, or another feed has replaced this one. */
  isOpen(feed: Feed): boolean;
  onFrame(feed: Feed, frame: FeedFrame): void;
  /** Ends the endpoint, since the editor would miss frames. */
  onFault(error: unknown): void;
}

export class Feed {
  /** Whether this editor serves the session's files and terminals: it prompted last, or took the agent over. */
  isDriving = true;
  /** A turn is open that this editor did not begin. */
  hasForeignTurn = false;
  /** Version 2: a turn has begun, and the editor has not been told of its end. */
  isWorking = false;
  /** Set while the latest load or fork is another host's, whose replay this editor has already seen. */
  skipsReplay = false;
  /** The params of the request that opened the session, kept for when its agent has to be started again. */
  openParams: JsonObject = {};
  /** False from when the session changes its agent until it is known to be open there. */
  isOpened = true;
  /** Set while the session is being brought back for this editor. */
  wake: Promise<string> | undefined;
  /** The agent that is being started for that. */
  wakingAgentId: string | undefined;
  /** The sign-ins of the agent that the session last left, if that one went by this editor's. */
  account: Account | undefined;
  /** Of a subagent: the session that the editor prompts. */
  rootId: string | undefined;
  #reading: Promise<void> | undefined;
  #holds = 0;
  #hasMissed = false;

  /** `cursor` is the last sequence dealt with; without one, the feed begins at its first event. */
  constructor(
    private readonly deps: FeedDependencies,
    readonly sessionId: string,
    public agentId: string | null,
    public cursor?: number,
  ) {}

  /** The agent that can take the session's requests now. */
  get readyAgentId(): string | null {
    return this.isOpened && !this.wake ? this.agentId : null;
  }

  onLive(frame: FeedFrame): void {
    this.cursor ??= frame.sequence - 1;
    if (frame.sequence <= this.cursor) return;
    if (this.#holds > 0) this.#hasMissed = true;
    else if (frame.sequence > this.cursor + 1 || this.deps.editor.isBehind) void this.catchUp();
    else this.#pass(frame);
  }

  /** Resolves once all that the journal holds now has been passed on. */
  catchUp(): Promise<void> {
    this.#hasMissed = true;
    return this.#holds > 0 ? this.#afterHolds() : this.hold(async () => {});
  }

  /** Passes nothing on while `work` runs, and catches up afterwards. */
  hold(work: () => Promise<void>): Promise<void> {
    this.#holds++;
    const done = Promise.resolve(this.#reading).then(work);
    const readOn = (): Promise<void> => this.#readOn();
    const reading = done.then(readOn, readOn);
    this.#reading = reading;
    return done.then(() => reading);
  }

  async #afterHolds(): Promise<void> {
    while (this.#holds > 0) await this.#reading;
  }

  async #readOn(): Promise<void> {
    const { client, editor, isOpen } = this.deps;
    try {
      do {
        if (editor.isBehind) await editor.drained();
        this.#hasMissed = false;
        for (const frame of await readPage(client, this.sessionId, this.cursor)) {
          if (!isOpen(this)) return;
          this.#hasMissed = true;
          this.#pass(frame);
        }
      } while (this.#hasMissed && isOpen(this));
    } catch (error) {
      this.deps.onFault(error);
    } finally {
      this.#holds--;
    }
  }

  #pass(frame: FeedFrame): void {
    this.cursor = frame.sequence;
    this.deps.onFrame(this, frame);
  }
}
