/** One process's time, which moves only when told to. */
export class SimulatedClock {
  #timers = new Set();
  #soon = [];
  /** Like `performance.now()`, it begins anew in each process and is no whole number. */
  #elapsed = 0.25;

  constructor(time) {
    this.time = time;
  }

  get isBusy() {
    return this.#soon.length > 0;
  }

  now() {
    return this.time;
  }

  monotonic() {
    return this.#elapsed;
  }

  after(delayMs, action) {
    const timer = { at: this.#elapsed + Math.max(0, delayMs), action };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  soon(action) {
    this.#soon.push(action);
  }

  /** One turn of the event loop. */
  turn() {
    for (const action of this.#soon.splice(0)) action();
  }

  advance(ms) {
    this.time += ms;
    this.#elapsed += ms;
    const due = [...this.#timers].filter(({ at }) => at <= this.#elapsed);
    for (const timer of due.sort((a, b) => a.at - b.at)) if (this.#timers.delete(timer)) timer.action();
  }

  /** The date is set, or a laptop has slept. */
  jump(ms) {
    this.time += ms;
  }
}
