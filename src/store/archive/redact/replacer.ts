// Finds and replaces several texts in one pass, so that a replacement is never itself replaced.

export interface Rule {
  text: string;
  replacement: string;
}

export interface Match {
  start: number;
  end: number;
  replacement: string;
  rule: Rule;
}

const asIs = (text: string): string => text;

/** A string may hold JSON of its own, and a terminal turns each newline into two characters. */
const SPELLINGS: ((text: string) => string)[] = [
  asIs,
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => text.replace(/\r?\n/g, "\r\n"),
];

const escapeForRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Of texts that overlap, the one that starts first wins, and then the longest. */
export class Replacer {
  readonly #forms = new Map<string, Pick<Match, "replacement" | "rule">>();
  readonly #pattern: RegExp;

  /** `encode` gives a text as it appears in what is searched. */
  constructor(rules: readonly Rule[], encode: (text: string) => string = asIs) {
    for (const spell of SPELLINGS) {
      for (const rule of rules) {
        const form = encode(spell(rule.text));
        if (!this.#forms.has(form)) this.#forms.set(form, { rule, replacement: encode(spell(rule.replacement)) });
      }
    }
    const longestFirst = [...this.#forms.keys()].sort((first, second) => second.length - first.length);
    this.#pattern = new RegExp(longestFirst.map(escapeForRegExp).join("|"), "g");
  }

  find(text: string, from: number): Match | undefined {
    this.#pattern.lastIndex = from;
    const found = this.#pattern.exec(text);
    const form = found && this.#forms.get(found[0]);
    return form ? { ...form, start: found.index, end: found.index + found[0].length } : undefined;
  }

  replace(text: string, onMatch: (match: Match) => void): string {
    let [replaced, position] = ["", 0];
    for (let match = this.find(text, 0); match; match = this.find(text, position)) {
      replaced += text.slice(position, match.start) + match.replacement;
      position = match.end;
      onMatch(match);
    }
    return replaced + text.slice(position);
  }

  /** How much of `text` no continuation could change: after that comes what may be the beginning of a text. */
  decidedLength(text: string): number {
    let length = this.#unfinishedAt(text, 0);
    for (let match = this.find(text, 0); match && match.start < length; match = this.find(text, match.end))
      if (match.end > length) length = this.#unfinishedAt(text, match.end);
    return length;
  }

  #unfinishedAt(text: string, from: number): number {
    let earliest = text.length;
    for (const form of this.#forms.keys()) {
      let at = text.indexOf(form.charAt(0), Math.max(from, text.length - form.length + 1));
      while (at !== -1 && !form.startsWith(text.slice(at))) at = text.indexOf(form.charAt(0), at + 1);
      if (at !== -1) earliest = Math.min(earliest, at);
    }
    return earliest;
  }
}
