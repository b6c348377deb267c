import { duration, oneLine } from "./format.js";

const REDRAW_EVERY_MS = 100;
const CLEAR_LINE = "\r\x1b[K";
const DEFAULT_COLUMNS = 80;

/** One line on a terminal's stderr, for work in steps of unknown length. Its clock shows that the work goes on. */
export class StatusLine implements Disposable {
  #text = "";
  readonly #startedAt = performance.now();
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), REDRAW_EVERY_MS).unref() : undefined;

  show(text: string): void {
    this.#text = text;
  }

  #draw(): void {
    const line = `${duration((performance.now() - this.#startedAt) / 1000)}  ${this.#text}`;
    // A line that wraps could not be cleared.
    process.stderr.write(CLEAR_LINE + oneLine(line, (process.stderr.columns || DEFAULT_COLUMNS) - 1));
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    if (this.#timer) process.stderr.write(CLEAR_LINE);
  }
}
