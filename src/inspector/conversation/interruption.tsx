import { TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { hasReason } from "../../client/link/transport.js";
import type { RunState } from "../../protocol/generated/types.js";
import { dismiss, recover } from "../model/actions.js";
import { label } from "../model/format.js";
import { isUp, mayControl } from "../model/link.js";
import { go, route } from "../model/route.js";
import { type Action, useAction } from "../parts/hooks.js";
import { Failure } from "../parts/small.js";

function RecoverButton({ sessionId, action, handoff }: { sessionId: string; action: Action; handoff: boolean }): VNode {
  async function bringBack(): Promise<void> {
    const recovered = await recover(sessionId, handoff);
    if (recovered.sessionId !== sessionId && route.value.sessionId === sessionId) go(recovered.sessionId);
  }
  return (
    <button type="button" class="primary" disabled={action.isBusy || !isUp.value} onClick={() => action.run(bringBack)}>
      {handoff ? "Continue in a new session" : "Recover"}
    </button>
  );
}

export function Interruption({ session: { sessionId, interruption, agentId } }: { session: RunState }): VNode {
  const action = useAction();
  const handoff = hasReason(action.error, "cannot_resume");
  return (
    <section class="card interruption" aria-label="Interrupted">
      <h3>
        <TriangleAlert /> Interrupted: {label(interruption ?? "")}
      </h3>
      {handoff && <p>The agent cannot reopen this session. A new one can start from a summary of its transcript.</p>}
      {!handoff && (
        <p>
          The turn was cut short. Recovering reopens the session and runs what is queued; it does not repeat that turn.
        </p>
      )}
      {mayControl.value && (
        <div class="buttons">
          <RecoverButton sessionId={sessionId} action={action} handoff={handoff} />
          {agentId === null && (
            <button
              type="button"
              disabled={action.isBusy || !isUp.value}
              onClick={() => action.run(() => dismiss(sessionId))}
            >
              Dismiss
            </button>
          )}
        </div>
      )}
      <Failure error={action.error} />
    </section>
  );
}
