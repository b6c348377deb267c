import type { Events } from "../../protocol/generated/types.js";
import { MIB } from "../../protocol/limits.js";

/** A feed that buffers more than this takes no frames until it is read empty. The journal holds the rest. */
const MAX_BUFFERED_CHARACTERS = 4 * MIB;

export type FollowEvent = Events["frames" | "gap"];

export function rangeOf(event: FollowEvent): { first: number; last: number } {
  if (event.type === "gap") return { first: event.from, last: event.to };
  return { first: event.frames[0]?.sequence ?? Infinity, last: event.frames.at(-1)?.sequence ?? -1 };
}

/** One reader's cursor and buffer. It takes only what continues its cursor, so nothing repeats or is skipped. */
export class Feed {
  isFull = false;
  #buffer: { event: FollowEvent; characters: number }[] = [];
  #bufferedCharacters = 0;
  #failure: { error: unknown } | undefined;
  #isEnded = false;
  #wake: (() => void) | undefined;

  constructor(
    public nextSequence: number,
    private readonly onRoom: () => void,
  ) {}

  get wantsFrames(): boolean {
    return !this.isFull && !this.#failure && !this.#isEnded;
  }

  offer(event: FollowEvent, characters: number): void {
    const { first, last } = rangeOf(event);
    const next = this.nextSequence;
    if (!this.wantsFrames || next < first || next > last) return;
    const rest =
      event.type === "gap" ? { ...event, from: next } : { ...event, frames: event.frames.slice(next - first) };
    this.#buffer.push({ event: rest, characters });
    this.#bufferedCharacters += characters;
    this.isFull = this.#bufferedCharacters > MAX_BUFFERED_CHARACTERS;
    this.nextSequence = last + 1;
    this.#wake?.();
  }

  /** The reader gets the error after what is buffered. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#wake?.();
  }

  end(): void {
    this.#isEnded = true;
    this.#buffer = [];
    this.#wake?.();
  }

  /** The next event, or `undefined` once ended. */
  async take(): Promise<FollowEvent | undefined> {
    while (!this.#isEnded) {
      const entry = this.#buffer.shift();
      if (entry) {
        this.#bufferedCharacters -= entry.characters;
        if (this.isFull && this.#buffer.length === 0) {
          this.isFull = false;
          this.onRoom();
        }
        return entry.event;
      }
      if (this.#failure) throw this.#failure.error;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    return undefined;
  }
}
