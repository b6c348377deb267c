// The one turn that the demo agent knows, told apart from how an ACP version carries it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdir } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { firstCharacters } from "../protocol/text.js";
import type { Conversation, Entry, MessageEntry, Store, ToolEntry } from "./store.js";

const WORD_PAUSE_MS = 15;
const MAX_TITLE_CHARACTERS = 60;
const MAX_LISTED_FILES = 20;
const CHARACTERS_PER_TOKEN = 4;
const CONTEXT_TOKENS = 200_000;

export type StatusUpdate =
  | { sessionUpdate: "session_info_update"; title: string }
  | { sessionUpdate: "usage_update"; used: number; size: number; cost: { amount: number; currency: string } };

/** The client of one session, on either version. */
export interface Audience {
  /** Sends a whole entry, or the next piece of a message. */
  show(entry: Entry): Promise<void>;
  showResult(tool: ToolEntry): Promise<void>;
  report(update: StatusUpdate): Promise<void>;
  allows(tool: ToolEntry, signal: AbortSignal): Promise<boolean>;
}

export type Ending = ({ stopReason: "end_turn" } | { stopReason: "cancelled" }) & {
  usage: { inputTokens: number; outputTokens: number; totalTokens: number };
};

const estimateTokens = (text: string): number => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

function headline(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  const start = firstCharacters(line, MAX_TITLE_CHARACTERS);
  return start === line ? line : `${start}…`;
}

export class Turn {
  readonly prompt: MessageEntry;
  readonly #cancellation = new AbortController();
  #outputTokens = 0;

  constructor(
    private readonly conversation: Conversation,
    private readonly store: Store,
    private readonly audience: Audience,
    text: string,
  ) {
    this.prompt = { kind: "user", id: randomUUID(), text };
    this.#remember(this.prompt);
  }

  cancel(): void {
    this.#cancellation.abort();
  }

  async run(): Promise<Ending> {
    const { signal } = this.#cancellation;
    const topic = headline(this.prompt.text);
    if (this.conversation.title === null) {
      this.conversation.title = topic;
      await this.audience.report({ sessionUpdate: "session_info_update", title: topic });
    }
    await this.#say(`You said "${topic}". I am only a demo, but I can list this directory.`);
    if (!signal.aborted) await this.#say(await this.#offerListing(signal));
    const usage = await this.#account();
    return { stopReason: signal.aborted ? "cancelled" : "end_turn", usage };
  }

  async #say(text: string): Promise<void> {
    const message: MessageEntry = { kind: "agent", id: randomUUID(), text: "" };
    for (const word of text.split(/(?<= )/)) {
      if (this.#cancellation.signal.aborted) break;
      await this.audience.show({ ...message, text: word });
      message.text += word;
      await delay(WORD_PAUSE_MS);
    }
    this.#outputTokens += estimateTokens(message.text);
    if (message.text !== "") this.#remember(message);
  }

  /** Gives what to say afterwards. */
  async #offerListing(signal: AbortSignal): Promise<string> {
    const tool: ToolEntry = { kind: "tool", id: randomUUID(), text: "", status: "pending" };
    const cancelled = once(signal, "abort").then(() => false);
    await this.audience.show(tool);
    const allowed = await Promise.race([cancelled, this.audience.allows(tool, signal).catch(() => false)]);
    const { remark, ...outcome } = allowed
      ? await listDirectory(this.conversation.cwd)
      : { status: "failed" as const, text: "Not allowed.", remark: "Then I will not look." };
    Object.assign(tool, outcome);
    this.#remember(tool);
    await this.audience.showResult(tool);
    return remark;
  }

  async #account(): Promise<Ending["usage"]> {
    const inputTokens = estimateTokens(this.prompt.text);
    const totalTokens = inputTokens + this.#outputTokens;
    this.conversation.tokens += totalTokens;
    this.store.write(this.conversation);
    const used = Math.min(this.conversation.tokens, CONTEXT_TOKENS);
    const cost = { amount: 0, currency: "USD" };
    await this.audience.report({ sessionUpdate: "usage_update", used, size: CONTEXT_TOKENS, cost });
    return { inputTokens, outputTokens: this.#outputTokens, totalTokens };
  }

  #remember(entry: Entry): void {
    this.conversation.entries.push(entry);
    this.store.write(this.conversation);
  }
}

async function listDirectory(cwd: string): Promise<Pick<ToolEntry, "status" | "text"> & { remark: string }> {
  try {
    const names = (await readdir(cwd)).sort();
    const shown = [...names.slice(0, MAX_LISTED_FILES), ...(names.length > MAX_LISTED_FILES ? ["…"] : [])];
    const remark = `The directory has ${names.length} ${names.length === 1 ? "entry" : "entries"}.`;
    return { status: "completed", text: shown.join("\n"), remark };
  } catch (error) {
    return { status: "failed", text: (error as Error).message, remark: "I could not read the directory." };
  }
}
