// Stops an agent that has nothing to do, if the next delivery can bring its sessions back.
import { canReopen } from "../protocol/acp.js";
import { isTask } from "../runstate/activities.js";
import type { Agent } from "./agent.js";
import type { Core } from "./core.js";
import { stopAgent } from "./lifecycle.js";

function isNeeded(agent: Agent): boolean {
  const sessions = [...agent.sessions.values()];
  return (
    agent.isHeld ||
    agent.sent.size + agent.incoming.size + agent.process.ports.length > 0 ||
    sessions.some(
      ({ state, calls, recovery }) => state.turn || state.activities.some(isTask) || calls.size || recovery,
    ) ||
    (sessions.length > 0 && !canReopen(agent.abilities))
  );
}

/** Call it again when the agent's owner changes. */
export function watchIdle(core: Core, agent: Agent): void {
  const { idleTimeoutSeconds, unattended } = agent.launch;
  const seconds = (agent.owner === "" ? unattended?.idleTimeoutSeconds : undefined) ?? idleTimeoutSeconds;
  agent.cancelIdleWatch?.();
  agent.cancelIdleWatch = undefined;
  if (!seconds || !agent.isUsable) return;
  const timeoutMs = seconds * 1000;
  const leftMs = (): number => (isNeeded(agent) ? timeoutMs : agent.lastFrameAt + timeoutMs - core.clock.now());
  const lookIn = (delayMs: number): void => {
    const cancel = core.clock.after(delayMs, async () => {
      // A server may have begun to listen since the last regular look.
      if (leftMs() <= 0) await agent.process.lookAtPorts();
      if (agent.cancelIdleWatch !== cancel || !agent.isUsable) return;
      if (leftMs() > 0) lookIn(leftMs());
      else stopAgent(core, agent, "idle");
    });
    agent.cancelIdleWatch = cancel;
  };
  lookIn(timeoutMs);
}
