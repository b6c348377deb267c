// The two ends of the one frame path: a frame is redacted, numbered and staged, whoever made it.
import { Acp } from "../../protocol/acp.js";
import { type FrameKind, kindOf } from "../../protocol/frame.js";
import type { Direction, JsonObject } from "../../protocol/generated/types.js";
import { redact } from "../../protocol/redact.js";
import type { Series } from "../../protocol/span.js";
import type { LogWriter } from "../commit/log-writer.js";
import type { RecordedFrame } from "../observer.js";
import type { Agent } from "./agent.js";
import type { SentRequest } from "./sent-requests.js";

/** A session, as far as recording a frame in it goes. */
interface SessionLog extends Pick<LogWriter, "append" | "transmit"> {
  readonly id: string;
  readonly agent: Agent | undefined;
}

interface UnrecordedFrame {
  direction: Direction;
  kind: FrameKind;
  line: string;
  message: JsonObject;
  series?: Series | undefined;
  /** Without one, the frame goes in the agent's log. */
  session: SessionLog | undefined;
  replay?: boolean;
  actor?: string;
}

export function record(agent: Agent, frame: UnrecordedFrame): RecordedFrame {
  const { direction, kind, session, replay = false, actor, series } = frame;
  const redaction = redact(frame.message);
  const message = redaction?.message ?? frame.message;
  const line = redaction ? JSON.stringify(message) : frame.line;
  if (!session && agent.nextSequence === 0) agent.beginLog();
  const aside = session !== undefined && session.agent !== agent;
  const fields = { direction, kind, line, replay, aside, actor, series };
  const recorded = (session ?? agent).append(fields, { message, agentId: agent.id, agent });
  if (redaction) {
    agent.mask.add(redaction.secrets);
    if (direction === "in" && message.method === Acp.createTerminal) {
      recorded.forOwner = { line: frame.line, message: frame.message };
    }
  }
  agent.noteFrame();
  return recorded;
}

export interface OutgoingFrame extends Pick<SentRequest, "actor" | "onAnswer" | "isBinding" | "keepsBinding"> {
  message: JsonObject;
  /** The exact text, when a host gave one. */
  line?: string | undefined;
  session?: SessionLog | undefined;
  /** On a frame that the runtime sends for a caller, such as a recovery's: that caller. */
  onBehalfOf?: string | undefined;
}

/** Journals a frame, and writes it to the agent once it is committed. */
export function transmit(agent: Agent, frame: OutgoingFrame): RecordedFrame {
  const { message, actor, session, onAnswer, isBinding, keepsBinding, line = JSON.stringify(message) } = frame;
  const kind = kindOf(message);
  const recorded = record(agent, { direction: "out", kind, line, message, session, actor });
  const bypassesAs = kind === "response" ? kind : message.method === Acp.cancel ? "cancel" : undefined;
  (session ?? agent).transmit({ peer: agent, line, bypassesAs });
  if (kind === "request") {
    const method = message.method as string;
    if (method === Acp.prompt) agent.beginWork();
    const params = method === Acp.prompt || method === Acp.steer ? undefined : message.params;
    const { sequence } = recorded.frame;
    const [isRaw, sessionId] = [frame.line !== undefined, session?.id];
    const request = { method, params, sessionId, sequence, isRaw, isBinding, keepsBinding, onAnswer };
    agent.sent.add(message.id, { ...request, actor: frame.onBehalfOf ?? actor });
  }
  return recorded;
}
