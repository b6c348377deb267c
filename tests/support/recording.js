// Frames as the journal holds them, for tests that need no runtime.
import { kindOf } from "../../src/protocol/frame.js";

const SESSION = { sessionId: "s" };

export const text = (value) => ({ type: "text", text: value });
export const inbound = (message) => ({ direction: "in", message: { jsonrpc: "2.0", ...message } });
export const outbound = (message, actor = "stdio") => ({ ...inbound(message), direction: "out", actor });
export const update = (sessionUpdate, fields) =>
  inbound({ method: "session/update", params: { ...SESSION, update: { sessionUpdate, ...fields } } });
export const note = (name, params) => inbound({ method: `_runtime/${name}`, params: { ...SESSION, ...params } });

export const prompt = (id, ...texts) =>
  outbound({ id, method: "session/prompt", params: { ...SESSION, prompt: texts.map(text) } });
export const load = (id) => outbound({ id, method: "session/load", params: SESSION });
export const says = (value, messageId) => update("agent_message_chunk", { messageId, content: text(value) });
export const userSays = (value, messageId) => update("user_message_chunk", { messageId, content: text(value) });
export const tool = (toolCallId, fields) => update("tool_call_update", { toolCallId, ...fields });
export const turnEnded = (stopReason = "end_turn") => note("turnEnded", { stopReason, output: "" });
export const replayed = (...frames) => frames.map((frame) => ({ ...frame, replay: true }));

const OPTIONS = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind.slice(0, -5), name: kind, kind }));
export const asks = (id, about) =>
  inbound({ id, method: "session/request_permission", params: { ...SESSION, options: OPTIONS, ...about } });
export const answers = (id, optionId, actor) =>
  outbound({ id, result: { outcome: { outcome: "selected", optionId } } }, actor);

export const numbered = (frames, first = 0) =>
  frames.flat().map((frame, index) => ({ ...frame, sequence: first + index, recordedAt: 1000 + first + index }));

export function stored({ message, replay = false, aside = false, actor, ...place }) {
  const kind = message.method?.startsWith("_runtime/") ? "note" : kindOf(message);
  return { ...place, kind, line: JSON.stringify(message), replay, aside, actor };
}
