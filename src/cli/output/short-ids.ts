const MIN_CHARACTERS = 8;

function sharedLength(first: string, second = ""): number {
  let length = 0;
  while (length < first.length && first[length] === second[length]) length++;
  return length;
}

/** Shortens each id to a prefix that no other has. Some agents' ids all start alike. */
export function shortener(ids: string[]): (id: string) => string {
  const sorted = ids.toSorted();
  const shared = new Map(
    sorted.map((id, at) => [id, Math.max(sharedLength(id, sorted[at - 1]), sharedLength(id, sorted[at + 1]))]),
  );
  // An id that a person chose is short and means something; it stays whole.
  return (id) =>
    id.length <= 2 * MIN_CHARACTERS ? id : id.slice(0, Math.max(MIN_CHARACTERS, (shared.get(id) ?? 0) + 1));
}
