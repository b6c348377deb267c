// The agent's words go to stdout and all else to stderr, which on a terminal share one cursor.
import { StreamedText } from "../../protocol/text.js";
import { paint, type Style } from "../output/style.js";

export class Screen {
  /** The agent's words are left out, where stdout is for JSON. */
  isMute = false;
  #text = new StreamedText();
  #midLine: NodeJS.WriteStream | undefined;
  /** While a question is on the screen, other output waits rather than push it out of sight. */
  #isHeld: Promise<unknown> | undefined;

  async say(piece: string): Promise<void> {
    const text = !this.isMute && this.#piece(piece, process.stdout);
    if (text) await new Promise((resolve) => process.stdout.write(text, resolve));
  }

  think(piece: string): void {
    if (process.stderr.isTTY) process.stderr.write(paint("dim", this.#piece(piece, process.stderr), process.stderr));
  }

  /** `line` is safe for a terminal already. */
  note(line: string, style?: Style): void {
    this.endLine();
    process.stderr.write(`${style ? paint(style, line, process.stderr) : line}\n`);
  }

  endLine(): void {
    this.#midLine?.write("\n");
    this.#midLine = undefined;
  }

  endMessage(): void {
    this.endLine();
    this.#text = new StreamedText();
  }

  /** Gives `question` the screen, after the questions before it. */
  hold<Answer>(question: () => Promise<Answer>): Promise<Answer> {
    const answer = Promise.resolve(this.#isHeld).then(question);
    const held = answer
      .catch(() => {})
      .then(() => {
        if (this.#isHeld === held) this.#isHeld = undefined;
      });
    this.#isHeld = held;
    return answer;
  }

  async whenFree(): Promise<void> {
    while (this.#isHeld) await this.#isHeld;
  }

  #piece(piece: string, stream: NodeJS.WriteStream): string {
    const text = this.#text.next(piece);
    if (text) this.#midLine = text.endsWith("\n") ? undefined : stream;
    return text;
  }
}
