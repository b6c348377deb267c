import { firstCharacters } from "../protocol/text.js";
import type { Environment } from "../supervisor/command.js";

const MAX_QUOTED_CHARACTERS = 200;

/** What every step of an install is given. */
export interface Job {
  signal: AbortSignal;
  /** How long a server may send nothing. */
  timeoutMs: number;
  /** For npm and uv. */
  env: Environment;
  report(step: string, bytes?: number, totalBytes?: number): void;
}

/** Text from a registry or an archive, fit for a message: short, on one line, and with its control characters shown. */
export const quoted = (text: string): string => JSON.stringify(firstCharacters(text, MAX_QUOTED_CHARACTERS));
