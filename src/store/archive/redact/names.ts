const MAX_NAMES = 100_000;
const MAX_NAME_CHARACTERS = 256;

/** Keeps ids and keys apart that a redaction would make the same, or empty. Past its limits it only does the latter. */
export class Names {
  readonly #given = new Map<string, string>();
  readonly #taken = new Set<string>();

  distinct(original: string, redacted: string): string {
    const given = this.#given.get(original);
    if (given !== undefined) return given;
    const name = redacted === "" && original !== "" ? "~" : redacted;
    if (this.#given.size >= MAX_NAMES || original.length > MAX_NAME_CHARACTERS) return name;
    const free = this.#taken.has(name) ? `${name}~${this.#given.size}` : name;
    this.#given.set(original, free);
    this.#taken.add(free);
    return free;
  }
}
