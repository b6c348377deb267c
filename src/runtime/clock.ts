/** Time is passed in, so that a simulation can replay a failure from its seed. */
export interface Clock {
  /** The date, for timestamps. It may jump either way. */
  now(): number;
  /** For deadlines and durations: milliseconds from any origin, which never go back and leave out a sleep. */
  monotonic(): number;
  /** Returns the way to cancel it. */
  after(delayMs: number, action: () => void): () => void;
  /** Once the input that is ready now has been read. */
  soon(action: () => void): void;
}

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  monotonic: () => performance.now(),
  after(delayMs, action) {
    let timer: NodeJS.Timeout;
    const wait = (leftMs: number): void => {
      const next = leftMs > MAX_TIMER_MS ? (): void => wait(leftMs - MAX_TIMER_MS) : action;
      timer = setTimeout(next, Math.min(leftMs, MAX_TIMER_MS));
    };
    wait(Math.max(0, delayMs));
    return () => clearTimeout(timer);
  },
  soon: (action) => void setImmediate(action),
};
