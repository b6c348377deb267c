const QUIET_MS = 500;
const REDRAW_EVERY_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal's stderr, shown only once the work has turned out to be long. */
export class Progress implements Disposable {
  #nextDrawAt = performance.now() + QUIET_MS;
  #isShown = false;

  constructor(private readonly label: string) {}

  readonly update = (done: number, total: number): void => {
    if (!process.stderr.isTTY || performance.now() < this.#nextDrawAt) return;
    this.#nextDrawAt = performance.now() + REDRAW_EVERY_MS;
    this.#isShown = true;
    process.stderr.write(`${CLEAR_LINE}${this.label}: ${Math.floor((100 * done) / Math.max(1, total))}%`);
  };

  clear(): void {
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }

  [Symbol.dispose](): void {
    this.clear();
  }
}
