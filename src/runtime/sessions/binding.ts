// Puts sessions on an agent and takes them off.
import { type RuntimeError, refusal } from "../../protocol/errors.js";
import type { Departure } from "../../runstate/input.js";
import { Entries } from "../../store/entries.js";
import type { Agent } from "../agents/agent.js";
import type { Session } from "./session.js";

export const sessionElsewhere = ({ id, agent }: Session): RuntimeError =>
  refusal("session_elsewhere", `session ${id} is live on agent ${agent?.id}; attach to that agent, or stop it first`);

interface Binding {
  /** Whether hosts may see the session at once, rather than when the agent has confirmed it. */
  listed: boolean;
  parent?: Session | undefined;
  actor: string;
}

export function bind(agent: Agent, session: Session, { listed, parent, actor }: Binding): void {
  session.agent = agent;
  session.parent = parent;
  parent?.subagents.add(session);
  agent.sessions.set(session.id, session);
  agent.beginLog();
  agent.put(Entries.link, session.log, String(session.log));
  session.put(Entries.link, agent.log, String(agent.log));
  const inherited = parent && { parentSessionId: parent.id, cwd: parent.state.cwd };
  session.apply({ type: "bind", agentId: agent.id, engine: agent.launch.engine, listed, ...inherited }, actor);
}

/** Whoever waits on the session, or on its subagents' sessions, gets `error`. */
export function unbind(session: Session, departure: Departure, error: RuntimeError, actor: string): void {
  for (const child of session.subagents) unbind(child, departure, error, actor);
  session.apply({ type: "unbind", departure, error }, actor);
  // The step has ended every call, unless the session has failed.
  session.calls.failAll(error);
  session.agent?.sessions.delete(session.id);
  session.agent?.noteAskedAbout(session.id);
  session.parent?.subagents.delete(session);
  session.agent = session.parent = undefined;
  session.isOpened = session.isStale = false;
  session.closings.clear();
  session.replay.closeAll();
}

export function close(session: Session, actor: string): void {
  const error = refusal("unknown_session", `session ${session.id} is not open on its agent`);
  unbind(session, { cause: "closed" }, error, actor);
}
