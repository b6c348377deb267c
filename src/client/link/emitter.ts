/** Calls a user's function. What it throws becomes an uncaught exception, and leaves our own state whole. */
export function callListener<Value>(listener: (value: Value) => void, value: Value): void {
  try {
    listener(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

export class Emitter<Events> {
  readonly #listeners = new Map<keyof Events, Set<{ listener: (event: never) => void }>>();

  get types(): (keyof Events)[] {
    return [...this.#listeners.keys()];
  }

  /** Returns the function that ends the listening. */
  on<Type extends keyof Events>(type: Type, listener: (event: Events[Type]) => void): () => void {
    const entries = this.#listeners.get(type) ?? new Set();
    const entry = { listener };
    this.#listeners.set(type, entries.add(entry));
    return () => {
      if (entries.delete(entry) && entries.size === 0) this.#listeners.delete(type);
    };
  }

  emit<Type extends keyof Events>(type: Type, event: Events[Type]): void {
    const entries = this.#listeners.get(type);
    for (const entry of [...(entries ?? [])]) if (entries?.has(entry)) callListener(entry.listener, event as never);
  }
}
