import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { ignore } from "../../client/link/transport.js";
import type { RunState } from "../../protocol/generated/types.js";
import { markRead } from "../model/actions.js";
import { hasRuntime, isUp } from "../model/link.js";

/** Long enough that stepping through the list of sessions marks none of them read. */
const DWELL_MS = 1000;

const hasAttention = (): boolean => !document.hidden && document.hasFocus();
const isAttended = signal(hasAttention());
for (const type of ["focus", "blur", "visibilitychange"]) {
  addEventListener(type, () => {
    isAttended.value = hasAttention();
  });
}

/** Marks a `done` session read once its end has been on the screen for a moment, in a window that has the focus. */
export function useMarkRead(session: RunState, isEndShown: boolean): void {
  const isSeen = session.state === "done" && isEndShown && isAttended.value && isUp.value && hasRuntime.value;
  useEffect(() => {
    if (!isSeen) return;
    // With its `version`, so that a turn that ends meanwhile stays unread.
    const timer = setTimeout(() => markRead(session).catch(ignore), DWELL_MS);
    return () => clearTimeout(timer);
  }, [isSeen, session.version]);
}
