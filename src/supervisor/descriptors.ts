// Agents and hosts can take every descriptor that the runtime may have, and it must then still be able to end agents.
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";

let spare: number | undefined;

/** Runs `work`, which has one file open at a time, with a descriptor that is kept free for it. */
export function withSpareDescriptor<Result>(work: () => Result): Result {
  if (spare !== undefined) closeSync(spare);
  spare = undefined;
  try {
    return work();
  } finally {
    try {
      spare ??= openSync(devNull, "r");
    } catch {
      // The next call tries again.
    }
  }
}

/** Throws unless that many are free. A spawn that runs out of them halfway leaks its pipes, so it must not begin. */
export function requireFreeDescriptors(count: number): void {
  const taken: number[] = [];
  try {
    while (taken.length < count) taken.push(openSync(devNull, "r"));
  } finally {
    for (const descriptor of taken) closeSync(descriptor);
  }
}
