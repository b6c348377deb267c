import { Square } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DeliveryMode, RunState } from "../../protocol/generated/types.js";
import { isInTurn } from "../../protocol/run-states.js";
import { cancel, deliver } from "../model/actions.js";
import { isUp } from "../model/link.js";
import { useAction } from "../parts/hooks.js";
import { Failure } from "../parts/small.js";

/** Unsent text, kept while other sessions are looked at. */
const drafts = new Map<string, string>();

/** A phone's keyboard has no Shift+Enter. */
const entersSend = (): boolean => matchMedia("(pointer: fine)").matches;

export function Composer({ session, onSent }: { session: RunState; onSent(): void }): VNode {
  const { sessionId } = session;
  const [text, setText] = useState(drafts.get(sessionId) ?? "");
  const [sending, cancelling] = [useAction(), useAction()];
  const isBusy = isInTurn(session);
  const canSend = text.trim() !== "" && isUp.value && !sending.isBusy;

  function edit(next: string): void {
    drafts.set(sessionId, next);
    setText(next);
  }
  function send(mode: DeliveryMode): void {
    if (!canSend) return;
    sending.run(async () => {
      await deliver(sessionId, text, mode);
      edit("");
      onSent();
    });
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !entersSend()) return;
    event.preventDefault();
    send(isBusy && (event.ctrlKey || event.metaKey) ? "steer" : "followUp");
  }

  return (
    <>
      <Failure error={sending.error ?? cancelling.error} />
      <div class="composer">
        <textarea
          aria-label="Message"
          placeholder={isBusy ? "Queue a follow-up, or steer this turn" : "Send a message"}
          rows={1}
          value={text}
          readOnly={sending.isBusy}
          onInput={({ currentTarget }) => edit(currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="buttons">
          {isBusy && (
            <>
              <button
                type="button"
                class="quiet"
                disabled={!isUp.value}
                onClick={() => cancelling.run(() => cancel(session))}
              >
                <Square /> Cancel turn
              </button>
              <button
                type="button"
                disabled={!canSend}
                title="Ctrl+Enter. An agent that cannot be steered has its turn cancelled, and runs this next"
                onClick={() => send("steer")}
              >
                Steer
              </button>
            </>
          )}
          <button type="button" class="primary" disabled={!canSend} title="Enter" onClick={() => send("followUp")}>
            {isBusy ? "Queue" : "Send"}
          </button>
        </div>
      </div>
    </>
  );
}
