// Stops an agent that has nothing to do, if the next delivery can bring its sessions back.
import { canReopen, reopensSession } from "../../protocol/acp.js";
import type { Clock } from "../clock.js";
import type { Agent } from "./agent.js";

/** An empty session could not be woken for its first prompt. One that a host has left beside others expects none. */
function awaitsFirstPrompt({ sessions, owner }: Agent): boolean {
  const empty = [...sessions.values()].filter(({ isEmpty }) => isEmpty).length;
  return empty > 0 && (owner !== "" || empty === sessions.size);
}

/** A load that its host has left, and that has been silent for all that time, would keep its session for ever. */
const hasWaitingCaller = ({ sent, owner }: Agent): boolean =>
  sent.all().some(({ method }) => owner !== "" || !reopensSession(method));

function isNeeded(agent: Agent): boolean {
  const { isHeld, incoming, process, sessions, abilities } = agent;
  return (
    awaitsFirstPrompt(agent) ||
    isHeld ||
    hasWaitingCaller(agent) ||
    incoming.size + process.ports.length > 0 ||
    [...sessions.values()].some(({ isBusy }) => isBusy) ||
    (sessions.size > 0 && !canReopen(abilities))
  );
}

/** Call it again when the agent's owner changes. */
export function watchIdle(clock: Clock, agent: Agent): void {
  const { idleTimeoutSeconds, unattended } = agent.launch;
  const seconds = (agent.owner === "" ? unattended?.idleTimeoutSeconds : undefined) ?? idleTimeoutSeconds;
  agent.cancelIdleWatch?.();
  agent.cancelIdleWatch = undefined;
  if (!seconds || !agent.isUsable) return;
  const timeoutMs = seconds * 1000;
  const leftMs = (): number => (isNeeded(agent) ? timeoutMs : agent.lastFrameAt + timeoutMs - clock.monotonic());
  const lookIn = (delayMs: number): void => {
    const cancel = clock.after(delayMs, async () => {
      // A server may have begun to listen since the last regular look.
      if (leftMs() <= 0) await agent.process.lookAtPorts();
      if (agent.cancelIdleWatch !== cancel || !agent.isUsable) return;
      if (leftMs() > 0) lookIn(leftMs());
      else agent.stop({ cause: "idle" });
    });
    agent.cancelIdleWatch = cancel;
  };
  lookIn(timeoutMs);
}
