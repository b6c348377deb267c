import { X } from "lucide-preact";
import type { VNode } from "preact";
import type { DeliveryMode, SessionDetail } from "../../protocol/generated/types.js";
import { contentText } from "../../transcript/content.js";
import { withdraw } from "../model/actions.js";
import { label } from "../model/format.js";
import { client, isUp, mayControl } from "../model/link.js";
import { useAction, useLoaded } from "../parts/hooks.js";
import { Failure } from "../parts/small.js";

const MODE_NAMES: Record<DeliveryMode, string> = { followUp: "Queued", steer: "Steer", passive: "Context" };

export function Queue({ session: { sessionId, queued, lastSequence } }: { session: SessionDetail }): VNode | null {
  const queue = useLoaded(() => client.call("queue", { sessionId }), [queued, lastSequence]).value;
  const withdrawing = useAction();
  if (!queue?.items.length) return null;
  return (
    <>
      <ol class="queue" aria-label="Queue">
        {queue.items.map(({ deliveryId, mode, prompt }) => (
          <li key={deliveryId}>
            <span class="chip">{queue.paused ? "Paused" : MODE_NAMES[mode]}</span>
            <span class="title">{label(contentText(prompt))}</span>
            {mayControl.value && (
              <button
                type="button"
                class="icon"
                aria-label="Withdraw"
                title="Withdraw"
                disabled={!isUp.value}
                onClick={() => withdrawing.run(() => withdraw(sessionId, deliveryId))}
              >
                <X />
              </button>
            )}
          </li>
        ))}
      </ol>
      <Failure error={withdrawing.error} />
    </>
  );
}
