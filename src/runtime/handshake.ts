// A process is initialized once. Whoever asks later, by any route, gets the first result.
import { JOURNAL_WIDE } from "../journal/keys.js";
import { Acp, abilitiesOf, acpRequest, handshakeParams } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";
import { Entries } from "../store/entries.js";
import type { Agent, Answer } from "./agent.js";
import type { Core } from "./core.js";
import { stopAgent } from "./lifecycle.js";
import { type HostFrame, sendFrame } from "./outbound.js";

const HANDSHAKE_DEADLINE_SECONDS = 60;

/** Returns false if the frame was not sent, because the handshake is under way or done. `onAnswer` is called either way. */
export function shakeHands(
  core: Core,
  agent: Agent,
  frame: HostFrame & Required<Pick<HostFrame, "onAnswer">>,
): boolean {
  const { handshake } = agent;
  if (handshake?.result) frame.onAnswer({ result: handshake.result });
  else if (handshake) handshake.waiting.push(frame.onAnswer);
  if (handshake) return false;

  const begun = { params: asObject(frame.message.params), waiting: [frame.onAnswer] };
  sendFrame(core, agent, { ...frame, onAnswer: (answer) => finish(answer) });
  agent.handshake = begun;
  const problem = `it did not answer the handshake within ${HANDSHAKE_DEADLINE_SECONDS} s`;
  const cancelDeadline = core.clock.after(HANDSHAKE_DEADLINE_SECONDS * 1000, () => {
    if (!agent.isHeld) stopAgent(core, agent, "fault", problem);
  });

  function finish(answer: Answer): void {
    cancelDeadline();
    if ("error" in answer) agent.handshake = undefined;
    else {
      const result = asObject(answer.result);
      agent.handshake = { ...begun, result, waiting: [] };
      agent.abilities = abilitiesOf(result);
      const { engine } = agent.launch;
      core.committer.add({ write: (transaction) => Entries.handshake.put(transaction, JOURNAL_WIDE, result, engine) });
    }
    for (const onAnswer of begun.waiting) onAnswer(answer);
  }
  return true;
}

/** Runs `write` now, or after the writes that wait for the handshake: requests start in the order received. */
export function inOrder<Result>(agent: Agent, write: () => Result | Promise<Result>): Promise<Result> {
  const { backlog } = agent;
  const run = async (): Promise<Result> => {
    if (agent.exitError) throw agent.exitError;
    return write();
  };
  return backlog ? new Promise((resolve) => backlog.push(() => resolve(inOrder(agent, run)))) : run();
}

/** The agent that will be asked to reopen a session as soon as its handshake is over. */
export const comingAgent = (core: Core, sessionId: string): Agent | undefined =>
  [...core.agents.values()].find((agent) => agent.backlog && agent.comingSessionIds.has(sessionId));

/** As `inOrder`, shaking hands first if nobody has. */
export function afterHandshake<Result>(
  core: Core,
  agent: Agent,
  actor: string,
  write: () => Promise<Result>,
  params: JsonObject = handshakeParams(),
): Promise<Result> {
  return inOrder(agent, () => {
    if (agent.handshake?.result) return write();
    return new Promise<Result>((resolve, reject) => {
      const backlog: (() => void)[] = [];
      const onAnswer = (answer: Answer): void => {
        agent.backlog = undefined;
        if ("error" in answer) core.committer.afterCommit(() => reject(answer.error));
        else resolve(inOrder(agent, write));
        for (const waiting of backlog) waiting();
      };
      shakeHands(core, agent, { message: acpRequest(agent.freeId(), Acp.initialize, params), actor, onAnswer });
      agent.backlog = backlog;
    });
  });
}
