import { READ_EVERY_MS, Stopwatch } from "../protocol/stopwatch.js";

/**
 * A timer that first lets waiting I/O be handled, and counts no suspend. After the event loop has been held
 * up, timers fire before the output or the exit that came in time, and would blame the agent for the runtime's delay.
 * Gives the way to cancel it, which tells how long it ran.
 */
export function setDeadline(delayMs: number, onMissed: () => void): () => number {
  let immediate: NodeJS.Immediate | undefined;
  const stopwatch = new Stopwatch();
  const check = (): void => {
    const leftMs = delayMs - stopwatch.read();
    if (leftMs > 0) timer = setTimeout(check, Math.min(leftMs, READ_EVERY_MS));
    else immediate = setImmediate(onMissed);
  };
  let timer = setTimeout(check, Math.min(delayMs, READ_EVERY_MS));
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
    return stopwatch.read();
  };
}

/** What `work` gives, or `undefined` if it takes too long. */
export function within<Value>(limitMs: number, work: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const cancel = setDeadline(limitMs, () => resolve(undefined));
    void work.then(resolve).then(cancel);
  });
}
