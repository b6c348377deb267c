import { signal } from "@preact/signals";

/** The time, to the second. */
export const now = signal(Date.now());
setInterval(() => {
  if (!document.hidden) now.value = Date.now();
}, 1000);

/** Runs `work` once, `delayMs` after the first of a burst of calls. */
export function throttled(delayMs: number, work: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      work();
    }, delayMs);
  };
}
