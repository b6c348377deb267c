// LMDB opens its files without close-on-exec, and Node cannot set that flag afterwards. So a child is given
// /dev/null under each of those descriptors' numbers.
import { type BigIntStats, closeSync, fstatSync, openSync, readdirSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { requireFreeDescriptors } from "./descriptors.js";

const FIRST_AFTER_STDIO = 3;
/** Both ends of three pipes and of the one that reports a failed exec, and /dev/null. */
const DESCRIPTORS_OF_A_SPAWN = 9;

const fileId = (stats: BigIntStats | undefined): string | undefined => stats && `${stats.dev}:${stats.ino}`;

function descriptorsOf(files: readonly string[]): number[] {
  if (process.platform === "win32" || files.length === 0) return [];
  // Never open them: closing any descriptor of a file gives up this process's locks on it.
  const ids = new Set(files.map((file) => fileId(statSync(file, { bigint: true, throwIfNoEntry: false }))));
  const isPrivate = (descriptor: number): boolean => {
    try {
      return ids.has(fileId(fstatSync(descriptor, { bigint: true })));
    } catch {
      // The descriptor was closed after the listing, as the listing's own always is.
      return false;
    }
  };
  return readdirSync(process.platform === "linux" ? "/proc/self/fd" : "/dev/fd")
    .map(Number)
    .filter((descriptor) => descriptor >= FIRST_AFTER_STDIO && isPrivate(descriptor));
}

/** Calls `spawn` with what must follow stdin, stdout and stderr in its `stdio`. */
export function withPrivateFilesHidden<Child>(
  files: readonly string[],
  spawn: (restOfStdio: ("ignore" | number)[]) => Child,
): Child {
  requireFreeDescriptors(DESCRIPTORS_OF_A_SPAWN);
  const hidden = descriptorsOf(files);
  if (hidden.length === 0) return spawn([]);
  const nothing = openSync(devNull, "r");
  try {
    const length = Math.max(...hidden) + 1;
    const stdio = Array.from({ length }, (_, descriptor) => (hidden.includes(descriptor) ? nothing : "ignore"));
    return spawn(stdio.slice(FIRST_AFTER_STDIO));
  } finally {
    closeSync(nothing);
  }
}
