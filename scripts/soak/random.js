import { createHash } from "node:crypto";

export function seededRandom(seed) {
  let draws = 0;
  const below = (limit) => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  return { below, pick: (choices) => choices[below(choices.length)], fork: () => seededRandom(below(2 ** 32)) };
}
