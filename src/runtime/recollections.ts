import type { Secrets } from "../runstate/origin.js";

const MAX_SESSIONS = 10_000;
const CRASH_WINDOW_MS = 60_000;
const CRASHES_IN_A_LOOP = 3;

interface Recollection {
  secrets?: Secrets;
  crashedAt?: number[];
}

/** What is known of sessions in memory only. Past the limit the oldest is forgotten, as all are by a restart. */
export class Recollections {
  readonly #bySession = new Map<string, Recollection>();

  secretsOf(sessionId: string): Secrets | undefined {
    return this.#bySession.get(sessionId)?.secrets;
  }

  keepSecrets(sessionId: string, secrets: Secrets): void {
    this.#update(sessionId, { secrets });
  }

  noteCrash(sessionId: string, now: number): void {
    const earlier = this.#bySession.get(sessionId)?.crashedAt ?? [];
    this.#update(sessionId, { crashedAt: [now, ...earlier].slice(0, CRASHES_IN_A_LOOP) });
  }

  keepsCrashing(sessionId: string, now: number): boolean {
    const oldest = this.#bySession.get(sessionId)?.crashedAt?.[CRASHES_IN_A_LOOP - 1];
    return oldest !== undefined && now - oldest < CRASH_WINDOW_MS;
  }

  forget(sessionId: string): void {
    this.#bySession.delete(sessionId);
  }

  #update(sessionId: string, changes: Recollection): void {
    const next = { ...this.#bySession.get(sessionId), ...changes };
    this.#bySession.delete(sessionId);
    this.#bySession.set(sessionId, next);
    if (this.#bySession.size > MAX_SESSIONS) this.forget(this.#bySession.keys().next().value as string);
  }
}
