import { randomUUID } from "node:crypto";
import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { asObject, asString } from "../protocol/json.js";
import type { Conversation, Store } from "./store.js";
import { type Audience, type Ending, Turn } from "./turn.js";

export interface StartedTurn {
  messageId: string;
  run(): Promise<Ending>;
}

/** The sessions that are open in this process, and their turns. */
export class Sessions {
  readonly #open = new Map<string, Conversation>();
  readonly #turns = new Map<string, Turn>();

  constructor(private readonly store: Store) {}

  create(cwd: string): { sessionId: string } {
    const sessionId = randomUUID();
    const conversation = { sessionId, cwd, title: null, tokens: 0, entries: [] };
    this.store.makeRoom();
    this.store.write(conversation);
    this.#open.set(sessionId, conversation);
    return { sessionId };
  }

  /** Replays the history to `audience`, if there is one. */
  async reopen(sessionId: string, cwd: string, audience?: Audience): Promise<void> {
    const conversation = this.#open.get(sessionId) ?? this.store.read(sessionId);
    if (!conversation) throw RequestError.resourceNotFound(sessionId);
    conversation.cwd = cwd;
    this.#open.set(sessionId, conversation);
    for (const entry of conversation.entries) await audience?.show(entry);
  }

  list(cwd?: string | null): Pick<Conversation, "sessionId" | "cwd" | "title">[] {
    return this.store
      .sessionIds()
      .flatMap((sessionId) => this.store.read(sessionId) ?? [])
      .filter((conversation) => !cwd || conversation.cwd === cwd)
      .map(({ sessionId, cwd, title }) => ({ sessionId, cwd, title }));
  }

  /** Takes the prompt at once, so that a cancel straight after it finds the turn. */
  startTurn(sessionId: string, prompt: unknown[], audience: Audience): StartedTurn {
    const conversation = this.#open.get(sessionId);
    if (!conversation) throw RequestError.resourceNotFound(sessionId);
    if (this.#turns.has(sessionId)) throw RequestError.invalidRequest({ sessionId }, "a turn is still running");
    const text = prompt.flatMap((block) => asString(asObject(block).text) ?? []).join("\n");
    const turn = new Turn(conversation, this.store, audience, text);
    this.#turns.set(sessionId, turn);
    return { messageId: turn.prompt.id, run: () => turn.run().finally(() => this.#turns.delete(sessionId)) };
  }

  cancel(sessionId: string): void {
    this.#turns.get(sessionId)?.cancel();
  }

  close(sessionId: string): void {
    this.cancel(sessionId);
    this.#open.delete(sessionId);
  }
}
