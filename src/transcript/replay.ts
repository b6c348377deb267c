// An agent that loads a session replays its history, under other ids and cut into other chunks. So what the
// journal already has is recognized by its words: a turn by its prompt, and failing that each message by its text.
import type { MessageItem, TranscriptItem } from "../protocol/generated/types.js";
import { comparableText } from "./content.js";
import type { MessageEdit } from "./edits.js";

/** In a turn that is new, a shorter answer such as "Done." may well be said again. */
const MIN_DISTINCTIVE_CHARACTERS = 32;

/** Gemini replays its own opening context, and each tool's result, as if the user had said them. */
const SCAFFOLDING = /^(?:<session_context>.*<\/session_context>|\[Function Response: [^\]]*\])$/s;

type Role = MessageItem["role"];

/** Known text to search. A replay mostly comes in order, so each search starts where the last match ended. */
class Corpus {
  text = "";
  #cursor = 0;

  has(text: string): boolean {
    const ahead = this.text.indexOf(text, this.#cursor);
    const found = ahead === -1 ? this.text.indexOf(text) : ahead;
    if (found !== -1) this.#cursor = found + text.length;
    return found !== -1;
  }
}

/** One replay of a session's history. Decides which of its edits the transcript lacks. */
export class Replay {
  readonly #known = { prompt: new Corpus(), user: new Corpus(), agent: new Corpus(), thought: new Corpus() };
  /** Whether the journal had nothing to compare with. */
  readonly #isFirst: boolean;
  #turnCount = 0;
  /** The journal has this turn as it happened, may have some of it, or lacks it. */
  #turn: "original" | "unsure" | "new" = "unsure";
  #last: { role: Role; id: string | undefined; isNew: boolean } | undefined;

  constructor(
    readonly startedAt: number,
    slots: readonly { item: TranscriptItem; isPrompt?: boolean }[],
  ) {
    this.#isFirst = slots.length === 0;
    for (const { item, isPrompt } of slots) {
      if (item.kind === "message" && !item.remark)
        this.#known[isPrompt ? "prompt" : item.role].text += comparableText(item.content);
    }
  }

  /** Agents reuse message ids from turn to turn. */
  get scope(): string {
    return `${this.startedAt}/${this.#turnCount}/`;
  }

  admitsMessage({ role, id, blocks = [] }: MessageEdit): boolean {
    if (role === "user" && blocks.length === 1 && SCAFFOLDING.test(blocks[0]?.text ?? "")) return false;
    const continued = this.#last?.role === role && this.#last.id === id ? this.#last : undefined;
    if (role === "user" && this.#last?.role !== "user") this.#turnCount++;
    const text = comparableText(blocks);
    const isNew =
      this.#isFirst ||
      (role === "user" ? this.#isNewPrompt(text, continued?.isNew) : continued?.isNew || this.#isNewAnswer(role, text));
    this.#last = { role, id, isNew };
    return isNew;
  }

  /** `startOfCall` is where a call with the same id began, if there is one. */
  admitsToolCall(startOfCall: number | undefined): boolean {
    this.#last = undefined;
    return startOfCall === undefined ? this.#turn !== "original" : startOfCall >= this.startedAt;
  }

  /** Plans and remarks have no words to be known by. */
  isInNewTurn(): boolean {
    return this.#isFirst || this.#turn === "new";
  }

  /** `wasNew` is the verdict on the chunk before, if this one continues it. */
  #isNewPrompt(text: string, wasNew: boolean | undefined): boolean {
    if (text !== "" && this.#known.prompt.has(text)) this.#turn = "original";
    // The rest of a known prompt may be what the agent made of its attachments.
    else if (wasNew === undefined) this.#turn = this.#known.user.has(text) ? "unsure" : "new";
    return this.#turn === "new";
  }

  #isNewAnswer(role: Role, text: string): boolean {
    if (this.#turn === "original") return false;
    return (this.#turn === "new" && text.length < MIN_DISTINCTIVE_CHARACTERS) || !this.#known[role].has(text);
  }
}
