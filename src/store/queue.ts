// A session's queued deliveries, as `queue` shows them.
import { unlessDamaged } from "../journal/errors.js";
import type { JournalReader } from "../journal/reader.js";
import type { ResultOf } from "../protocol/generated/types.js";
import { MAX_PAGE_BYTES } from "../protocol/limits.js";
import { passesHold } from "../runstate/attention.js";
import { Entries } from "./entries.js";
import { maxResultCharacters } from "./read-limit.js";
import type { StoredSession } from "./sessions.js";

/** Every delivery is listed, so that it can be withdrawn, even where its prompt cannot be given. */
export function queuedDeliveries(journal: JournalReader, { log, state }: StoredSession): ResultOf<"queue">["items"] {
  let room = maxResultCharacters(MAX_PAGE_BYTES);
  return state.queue.flatMap((item) => {
    const { id: deliveryId, mode } = item;
    if (mode === "call") return [];
    const listed = { deliveryId, mode, ...(passesHold(state, item) && { passesHold: true }) };
    const omitted = (why: string) => ({ ...listed, prompt: [{ type: "text", text: `[${why}]` }], omitted: true });
    if (room >= 0) {
      const prompt = unlessDamaged(() => Entries.delivery.get(journal, log, deliveryId))?.payload?.prompt;
      if (!prompt) return omitted("this prompt is damaged");
      room -= JSON.stringify(prompt).length;
      if (room >= 0) return { ...listed, prompt };
    }
    return omitted("the queue is too large to show this prompt");
  });
}
