// An agent's start, stop and exit.
import { messageOf, RuntimeError, refusal } from "../protocol/errors.js";
import type { Launch, StopCause } from "../protocol/generated/types.js";
import type { ExitStatus } from "../supervisor/types.js";
import { Agent } from "./agent.js";
import { detach } from "./attachment.js";
import type { Core } from "./core.js";
import { watchIdle } from "./idle.js";
import { decideHeldFrames } from "./inbound.js";
import { Pipes } from "./pipes.js";

const QUOTED_STDERR_CHARACTERS = 300;

/** The agent is there at once, so that requests sent right behind `start` find it. `process.spawned` tells more. */
export function startAgent(core: Core, agentId: string, launch: Launch, owner: string): Agent {
  if (core.isShuttingDown) throw refusal("shutting_down", "the runtime is shutting down");
  if (core.agents.has(agentId)) throw refusal("agent_running", `agent ${agentId} is still running`);
  if ("providerConfig" in launch) {
    throw refusal("unsupported", "launch.providerConfig is not offered; use launch.env, or send providers/set");
  }
  const agent = new Agent(core, agentId, launch, owner);
  const pipes = new Pipes(core, agent);
  /** A fault of ours in handling one agent's output costs that agent, not all of them. */
  const guarded = (read: (chunk: Buffer) => void) => (chunk: Buffer) => {
    try {
      read(chunk);
    } catch (error) {
      core.log.error({ agentId, err: error }, "an agent's output could not be handled");
      stopAgent(core, agent, "fault", `its output could not be handled: ${messageOf(error)}`);
    }
  };
  agent.process = core.launcher.launch(launch, {
    onStdout: guarded((chunk) => pipes.onStdout(chunk)),
    onStderr: guarded((chunk) => pipes.onStderr(chunk)),
    onFault: (problem) => stopAgent(core, agent, "fault", problem),
    onExit: (status) => onExit(core, agent, status, pipes.end()),
    onPorts() {
      for (const session of agent.sessions.values()) core.board.publish(session);
    },
  });
  agent.mask.addEnvironment(agent.process.env);
  core.agents.set(agentId, agent);
  if (core.committer.outage !== undefined) agent.hold(core.committer);
  watchIdle(core, agent);
  agent.process.spawned.then(
    (pid) => {
      agent.pid = pid;
      core.log.info({ agentId, engine: launch.engine, agentPid: pid }, "agent started");
    },
    (error: unknown) => {
      const failure = error instanceof RuntimeError ? error : refusal("spawn_failed", messageOf(error));
      settle(core, agent, "agent exited before it started", failure);
      core.agents.delete(agentId);
    },
  );
  return agent;
}

export function stopAgent(core: Core, agent: Agent, cause: StopCause, problem?: string): void {
  if (!agent.isUsable) return;
  agent.stopping = { cause, problem };
  for (const session of agent.sessions.values()) session.apply({ type: "stopping", cause });
  // Our intent is on disk first, so that a crash now does not make this stop look like a death.
  core.clock.soon(() => {
    core.committer.flush();
    agent.process.stop();
  });
}

/** Resolves once the agent's tree is gone and, unless the journal is out, its `exit` event has been sent. */
export async function agentGone(core: Core, agent: Agent): Promise<void> {
  if (!agent.exitError) await new Promise<void>((resolve) => agent.exitWatchers.push(resolve));
  core.committer.flush();
}

/** Ends all that waits on the agent, each thing once. */
function settle(core: Core, agent: Agent, description: string, error: RuntimeError): void {
  const hasCrashed = !agent.stopping || agent.stopping.cause === "fault";
  agent.exitError = error;
  agent.cancelIdleWatch?.();
  for (const session of agent.sessions.values()) decideHeldFrames(core, agent, session, false);
  for (const session of agent.sessions.values()) {
    if (hasCrashed) core.recollections.noteCrash(session.id, core.clock.now());
    detach(session, { cause: "exit", description }, error);
  }
  for (const { onAnswer } of agent.sent.values()) onAnswer?.({ error });
  agent.sent.clear();
  for (const watcher of agent.exitWatchers) watcher();
}

function onExit(core: Core, agent: Agent, { code, signal }: ExitStatus, stderrTail: string): void {
  const { id: agentId, stopping } = agent;
  const how = signal === null ? `with code ${code}` : `on ${signal}`;
  const description = `agent exited ${how}${stopping?.problem ? `; it was stopped because ${stopping.problem}` : ""}`;
  const lastWords = stderrTail && `: ${stderrTail.slice(-QUOTED_STDERR_CHARACTERS).toWellFormed()}`;
  settle(core, agent, description, refusal("agent_exited", description + lastWords, { code, signal, stderrTail }));
  core.log.info({ agentId, code, signal, cause: stopping?.cause }, "agent exited");
  core.committer.afterCommit(() => {
    core.agents.delete(agentId);
    core.observer.onExit({ type: "exit", agentId, code, signal, stderrTail });
  });
}
