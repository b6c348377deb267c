// No read may hold so much that the process runs out of heap, and takes every other session with it.
import { getHeapStatistics } from "node:v8";
import { type RuntimeError, refusal } from "../protocol/errors.js";
import { MIB } from "../protocol/limits.js";

/** V8 counts its young generation into the limit, but nothing stays there. */
const YOUNG_BYTES = 48 * MIB;
const MIN_HEAP_BYTES = 32 * MIB;

/** The characters that a read may hold, where it is printed piece by piece. */
export const maxHeldCharacters = (): number =>
  Math.max(MIN_HEAP_BYTES, getHeapStatistics().heap_size_limit - YOUNG_BYTES) / 2;

/** The characters of a result. It is held, written as JSON, and joined, and a character may take two bytes. */
export const maxResultCharacters = (limit = Infinity): number => Math.min(limit, maxHeldCharacters() / 4);

export const tooLarge = (maxCharacters: number, wayOut: string): RuntimeError =>
  refusal("unsupported", `the result is larger than ${Math.floor(maxCharacters / MIB)} MiB; ${wayOut}`);
