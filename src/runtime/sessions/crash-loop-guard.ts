import type { Clock } from "../clock.js";
import { Recent } from "./recent.js";

const CRASH_WINDOW_MS = 60_000;
const CRASHES_IN_A_LOOP = 3;

/** Keeps deliveries from waking, again and again, a session whose agent dies each time. */
export class CrashLoopGuard {
  /** The times of the last crashes, latest first. */
  readonly #crashes = new Recent<number[]>();

  constructor(private readonly clock: Clock) {}

  noteCrash(sessionId: string): void {
    const earlier = this.#crashes.get(sessionId) ?? [];
    this.#crashes.set(sessionId, [this.clock.monotonic(), ...earlier].slice(0, CRASHES_IN_A_LOOP));
  }

  keepsCrashing(sessionId: string): boolean {
    const oldest = this.#crashes.get(sessionId)?.[CRASHES_IN_A_LOOP - 1];
    return oldest !== undefined && this.clock.monotonic() - oldest < CRASH_WINDOW_MS;
  }

  forget(sessionId: string): void {
    this.#crashes.forget(sessionId);
  }
}
