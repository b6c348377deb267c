const MAX_VALUES = 10_000;

/** Values by a session's id or another key, in memory only. Past the limit the oldest is forgotten, as all are by a restart. */
export class Recent<Value> {
  readonly #values = new Map<string, Value>();

  get(key: string): Value | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: Value): void {
    this.forget(key);
    if (this.#values.set(key, value).size > MAX_VALUES) this.forget(this.#values.keys().next().value as string);
  }

  values(): Iterable<Value> {
    return this.#values.values();
  }

  forget(key: string): void {
    this.#values.delete(key);
  }
}
