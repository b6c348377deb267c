import { text as readAll } from "node:stream/consumers";
import { UsageError } from "../usage-error.js";

/** The words, or stdin if they are `-` or absent. */
export async function readPrompt(words: string[], problem: string): Promise<string> {
  const given = words.join(" ");
  const isOnStdin = given === "-" || (words.length === 0 && !process.stdin.isTTY);
  const prompt = isOnStdin ? await readAll(process.stdin) : given;
  if (prompt.trim() === "") throw new UsageError(problem);
  return prompt;
}
