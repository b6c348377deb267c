import { isObject } from "./json.js";
import { REDACTED } from "./redact.js";

/** Shorter values, such as `1` or `true`, occur by chance in any text. */
const MIN_SECRET_LENGTH = 6;
const MAX_SECRETS = 1024;
const SECRET_NAME = /key|token|secret|passw(or)?d|credential/i;

/** Hides known secrets in free text, such as an agent's stderr. */
export class SecretMask {
  #longestFirst: string[] = [];

  addEnvironment(env: Readonly<Record<string, string>>): void {
    this.add(Object.entries(env).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : [])));
  }

  add(secrets: readonly string[]): void {
    const known = new Set(this.#longestFirst);
    for (const secret of secrets) {
      // Also as it appears in a log: escaped as JSON, a line at a time, or without the `Bearer` before it.
      const forms = [
        secret,
        JSON.stringify(secret).slice(1, -1),
        ...secret.split(/\r?\n/),
        secret.replace(/^\w+ /, ""),
      ];
      for (const form of forms) if (form.length >= MIN_SECRET_LENGTH) known.add(form);
    }
    this.#longestFirst = [...known].sort((a, b) => b.length - a.length).slice(0, MAX_SECRETS);
  }

  text(text: string): string {
    return this.#longestFirst.reduce((masked, secret) => masked.replaceAll(secret, REDACTED), text);
  }

  /** Masks every string within a JSON value. */
  value(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, this.value(field)]));
  }
}
