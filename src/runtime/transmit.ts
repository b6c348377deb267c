// The two ends of the one frame path: a frame is redacted, numbered and staged, whoever made it.
import { Acp } from "../protocol/acp.js";
import { type FrameKind, kindOf } from "../protocol/frame.js";
import type { Direction, JsonObject } from "../protocol/generated/types.js";
import { redact } from "../protocol/redact.js";
import type { Series } from "../protocol/span.js";
import type { Agent, SentRequest } from "./agent.js";
import type { Core } from "./core.js";
import type { RecordedFrame } from "./observer.js";
import type { Session } from "./session.js";

interface Passage {
  direction: Direction;
  kind: FrameKind;
  line: string;
  message: JsonObject;
  series?: Series | undefined;
  /** Without one, the frame goes in the agent's log. */
  session: Session | undefined;
  replay?: boolean;
  actor?: string;
}

export function record(core: Core, agent: Agent, passage: Passage): RecordedFrame {
  const { direction, kind, session, replay = false, actor, series } = passage;
  const redaction = redact(passage.message);
  const message = redaction?.message ?? passage.message;
  const line = redaction ? JSON.stringify(message) : passage.line;
  if (!session && agent.nextSequence === 0) agent.beginLog();
  const aside = session !== undefined && session.agent !== agent;
  const frame = (session ?? agent).append({ direction, kind, line, replay, aside, actor, series });
  const recorded: RecordedFrame = { frame, message, agentId: agent.id, agent, sessionId: session?.id };
  if (redaction) {
    agent.mask.add(redaction.secrets);
    if (direction === "in" && message.method === Acp.createTerminal) recorded.forOwner = passage;
  }
  agent.lastFrameAt = frame.recordedAt;
  core.committer.stage(recorded);
  return recorded;
}

export interface Outgoing {
  message: JsonObject;
  /** The exact text, when a host gave one. */
  line?: string | undefined;
  actor: string;
  session?: Session | undefined;
  request?: Pick<SentRequest, "onAnswer" | "isOpening" | "isReopening">;
}

/** Journals a frame, and writes it to the agent once it is committed. */
export function transmit(core: Core, agent: Agent, outgoing: Outgoing): RecordedFrame {
  const { message, actor, session, line = JSON.stringify(message) } = outgoing;
  const kind = kindOf(message);
  const recorded = record(core, agent, { direction: "out", kind, line, message, session, actor });
  core.committer.transmit({ agent, line, isResponse: kind === "response" });
  if (kind === "request") {
    const method = message.method as string;
    const params = method === Acp.prompt || method === Acp.steer ? undefined : message.params;
    const { sequence } = recorded.frame;
    const isRaw = outgoing.line !== undefined;
    agent.sent.set(message.id, { method, params, sessionId: session?.id, sequence, isRaw, ...outgoing.request });
  }
  return recorded;
}
