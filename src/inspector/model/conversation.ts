// One session's transcript and open requests, kept current while it is on the screen.
import { batch, signal } from "@preact/signals";
import type { AgentRequest } from "../../client/browser.js";
import { isQuestion } from "../../protocol/acp.js";
import { messageOf } from "../../protocol/errors.js";
import type { TranscriptItem } from "../../protocol/generated/types.js";
import { TranscriptFold } from "../../transcript/index.js";
import { client, persistently } from "./link.js";
import { throttled } from "./time.js";

const PAGE_ITEMS = 100;
const RENDER_EVERY_MS = 50;

export class Conversation {
  readonly items = signal<readonly TranscriptItem[] | undefined>(undefined);
  /** The last frame that `items` shows. */
  readonly shownSequence = signal(-1);
  readonly hasEarlier = signal(false);
  readonly questions = signal<readonly AgentRequest[]>([]);
  readonly problem = signal<string | undefined>(undefined);
  #earlier: TranscriptItem[] = [];
  #fold = new TranscriptFold();
  #foldedSequence = -1;

  constructor(readonly sessionId: string) {}

  async run(stop: AbortSignal): Promise<void> {
    try {
      await Promise.all([this.#follow(stop), this.#watchQuestions(stop)]);
    } catch (error) {
      this.problem.value = messageOf(error);
    }
  }

  async showEarlier(): Promise<void> {
    const { items } = await this.#page(this.items.value?.[0]?.sequence);
    this.#earlier = [...items, ...this.#earlier];
    this.#publish();
  }

  /** One more than a page is asked for, to learn whether there is more. */
  async #page(before?: number): Promise<{ items: TranscriptItem[]; lastSequence: number }> {
    const page = await client.call("transcript", { sessionId: this.sessionId, before, limit: PAGE_ITEMS + 1 });
    this.hasEarlier.value = page.items.length > PAGE_ITEMS;
    return { ...page, items: page.items.slice(-PAGE_ITEMS) };
  }

  #publish(): void {
    batch(() => {
      this.items.value = [...this.#earlier, ...this.#fold.items];
      this.shownSequence.value = this.#foldedSequence;
    });
  }

  async #follow(stop: AbortSignal): Promise<void> {
    const { items, lastSequence } = await persistently(() => this.#page(), stop);
    this.#fold = new TranscriptFold(items);
    this.#foldedSequence = lastSequence;
    this.#publish();
    const publishSoon = throttled(RENDER_EVERY_MS, () => this.#publish());
    for await (const event of client.follow(this.sessionId, { afterSequence: lastSequence, signal: stop })) {
      if (event.type === "gap") continue;
      for (const frame of event.frames) {
        this.#fold.push(frame);
        this.#foldedSequence = frame.sequence;
      }
      publishSoon();
    }
  }

  /**
   * The client library is used only to find open requests. The page sends answers itself, so that a refused answer
   * leaves its buttons in place.
   */
  async #watchQuestions(stop: AbortSignal): Promise<void> {
    const show = (request: AgentRequest): undefined => {
      if (!isQuestion(request.method)) return;
      this.questions.value = [...this.questions.value, request].sort((a, b) => a.sequence - b.sequence);
      request.signal.addEventListener("abort", () => {
        this.questions.value = this.questions.value.filter((other) => other !== request);
      });
    };
    const options = { shared: true, onPermission: show, onRequest: show };
    const session = await persistently(() => client.openSession(this.sessionId, options), stop);
    if (stop.aborted) await session.release();
    else stop.addEventListener("abort", () => void session.release());
  }
}
