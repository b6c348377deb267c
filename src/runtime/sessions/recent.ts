const MAX_SESSIONS = 10_000;

/** A value for each session, in memory only. Past the limit the oldest is forgotten, as all are by a restart. */
export class RecentBySession<Value> {
  readonly #values = new Map<string, Value>();

  get(sessionId: string): Value | undefined {
    return this.#values.get(sessionId);
  }

  set(sessionId: string, value: Value): void {
    this.forget(sessionId);
    if (this.#values.set(sessionId, value).size > MAX_SESSIONS) this.forget(this.#values.keys().next().value as string);
  }

  values(): Iterable<Value> {
    return this.#values.values();
  }

  forget(sessionId: string): void {
    this.#values.delete(sessionId);
  }
}
