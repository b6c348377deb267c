/**
 * A timer that first lets waiting I/O be handled, and gives the way to cancel it. After the event loop has been held
 * up, timers fire before the output or the exit that came in time, and would blame the agent for the runtime's delay.
 */
export function setDeadline(delayMs: number, onMissed: () => void): () => void {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    immediate = setImmediate(onMissed);
  }, delayMs);
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
  };
}

/** What `work` gives, or `undefined` if it takes too long. */
export function within<Value>(limitMs: number, work: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const cancel = setDeadline(limitMs, () => resolve(undefined));
    void work.then(resolve).then(cancel);
  });
}
