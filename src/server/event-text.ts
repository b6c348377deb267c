// Events as text. A frame's own text is spliced in wherever it can be, instead of being serialized again.
import { settledRequest } from "../protocol/acp.js";
import { ENVELOPE_KEY } from "../protocol/agent-line.js";
import { type Frame, NOTE_PREFIX } from "../protocol/frame.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { MIB } from "../protocol/limits.js";
import type { RecordedFrame } from "../runtime/observer.js";

const UPDATE_PREFIX = '{"jsonrpc":"2.0","method":"session/update","params":';
const FRAMES_EVENT_BYTES = MIB;

export type LiveEventType = "outbound" | "acpNotification" | "acpAgentRequest";

export function liveEventType({ frame, isSettled }: RecordedFrame): LiveEventType {
  if (frame.direction === "out") return "outbound";
  return frame.kind === "request" && !isSettled ? "acpAgentRequest" : "acpNotification";
}

/** Consecutive frames mostly share their ids, so the last one's JSON is kept. */
function quoter(): (id: string) => string {
  let [last, quoted] = ["", '""'];
  return (id) => {
    if (id !== last) [last, quoted] = [id, JSON.stringify(id)];
    return quoted;
  };
}
const [quoteAgentId, quoteSessionId] = [quoter(), quoter()];

const placeOf = ({ sessionId, frame }: RecordedFrame): string =>
  sessionId === undefined ? "" : `,"sessionId":${quoteSessionId(sessionId)},"sequence":${frame.sequence}`;

function announcement({ frame, message, answers, isSettled }: RecordedFrame): JsonObject {
  if (isSettled) return settledRequest(message);
  if (frame.kind !== "response") return message;
  const { id, result, error } = message;
  const outcome = error === undefined || error === null ? { result: result ?? null } : { error };
  return { method: `${NOTE_PREFIX}response`, params: { id, method: answers?.method ?? null, ...outcome } };
}

function hasOnlyUpdateKeys(message: JsonObject): boolean {
  for (const key in message) if (key !== "jsonrpc" && key !== "method" && key !== "params") return false;
  return true;
}

/** The one event that each journaled frame has. */
export function liveEvent(recorded: RecordedFrame, type: LiveEventType, message = recorded.message): string {
  const { frame } = recorded;
  const head = `{"type":"${type}","agentId":${quoteAgentId(recorded.agentId)}${placeOf(recorded)}`;
  if (type === "outbound") return `${head},"line":${JSON.stringify(frame.line)}}`;
  const start = frame.replay ? `${head},"replay":true` : head;
  if (frame.line.startsWith(UPDATE_PREFIX) && hasOnlyUpdateKeys(message)) {
    return `${start},"method":"session/update","params":${frame.line.slice(UPDATE_PREFIX.length)}`;
  }
  const { id, method, params = null } = type === "acpAgentRequest" ? message : announcement(recorded);
  return `${start},${JSON.stringify({ ...(type === "acpAgentRequest" && { id }), method, params }).slice(1)}`;
}

export const withEnvelope = (line: string, recordedAt: number, place = ""): string =>
  `${line.slice(0, -1)},"${ENVELOPE_KEY}":{"recordedAt":${recordedAt}${place}}}`;

export const inboundLine = (recorded: RecordedFrame, line = recorded.frame.line): string =>
  withEnvelope(line, recorded.frame.recordedAt, placeOf(recorded));

export function framesEvents(sessionId: string, frames: readonly Frame[]): string[] {
  const head = `{"type":"frames","sessionId":${quoteSessionId(sessionId)},"frames":[`;
  const events: string[] = [];
  let body = "";
  for (const { sequence, recordedAt, direction, line, replay, actor } of frames) {
    if (body.length > FRAMES_EVENT_BYTES) {
      events.push(`${head}${body}]}`);
      body = "";
    }
    const marks = (replay ? ',"replay":true' : "") + (actor === undefined ? "" : `,"actor":${JSON.stringify(actor)}`);
    const comma = body === "" ? "" : ",";
    body += `${comma}{"sequence":${sequence},"recordedAt":${recordedAt},"direction":"${direction}"${marks},"message":${line}}`;
  }
  events.push(`${head}${body}]}`);
  return events;
}
