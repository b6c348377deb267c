// Results go to stdout and messages to stderr.
import { NAME } from "../../protocol/identity.js";
import { KIB } from "../../protocol/limits.js";
import { stripEscapes } from "../../protocol/text.js";
import { safeJson } from "./format.js";

const BATCH_CHARACTERS = 64 * KIB;

// The write's own callback gets the error; without a listener it would also be thrown.
process.stdout.on("error", () => {});

/** Waits for the reader. One that has left, as `head` does, ends the command quietly. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      if (!error) resolve();
      else if ((error as NodeJS.ErrnoException).code === "EPIPE") process.exit();
      else reject(error);
    });
  });
}

/** Prints any number of lines in flat memory. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  let batch = "";
  try {
    for (const line of lines) {
      batch += `${line}\n`;
      if (batch.length < BATCH_CHARACTERS) continue;
      const full = batch;
      batch = "";
      await print(full);
    }
  } finally {
    if (batch !== "") await print(batch);
  }
}

export const printJson = (value: unknown): Promise<void> => print(`${safeJson(value, 2)}\n`);

export function tell(message: string): void {
  process.stderr.write(`${NAME}: ${stripEscapes(message)}\n`);
}
