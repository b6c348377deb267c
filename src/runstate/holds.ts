// The runtime keeps back queued deliveries that would only meet the last turn's error, or run under another account.
import { wantsTurn } from "./attention.js";
import type { Draft } from "./draft.js";
import type { QueueItem, SessionState } from "./state.js";

type Hold = NonNullable<QueueItem["heldFor"]>;

/** Whether a delivery would run, if only the session had an agent. */
export const needsWake = ({ queue, notedLimits, paused }: SessionState): boolean =>
  !paused && notedLimits.length === 0 && queue.some((item) => wantsTurn(item) && !item.heldFor);

function mark(draft: Draft, wanted: (item: QueueItem) => boolean, heldFor: Hold | undefined): void {
  const { queue } = draft.state;
  if (queue.some(wanted)) draft.set({ queue: queue.map((item) => (wanted(item) ? { ...item, heldFor } : item)) });
}

export const hold = (draft: Draft, cause: Hold): void =>
  mark(draft, (item) => wantsTurn(item) && item.heldFor !== "other_account", cause);

const release = (draft: Draft, ...causes: Hold[]): void =>
  mark(draft, ({ heldFor }) => heldFor !== undefined && causes.includes(heldFor), undefined);

/** A new prompt says that it is worth trying again. It does not say that older ones may go to another account. */
export const releaseForPrompt = (draft: Draft): void => release(draft, "usage_limit", "sign_in");
export const releaseForSignIn = (draft: Draft, isBack: boolean): void =>
  isBack ? release(draft, "sign_in", "other_account") : release(draft, "sign_in");
export const releaseAll = (draft: Draft): void => release(draft, "usage_limit", "sign_in", "other_account");
