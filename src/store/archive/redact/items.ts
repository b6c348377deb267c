// A transcript still has texts in pieces: a tool call's content, and a message that a call interrupted. So its items
// are redacted as the chunks that would hold them.
import { Acp, acpNotification } from "../../../protocol/acp.js";
import type { JsonObject, TranscriptItem } from "../../../protocol/generated/types.js";
import type { Redactor } from "./redactor.js";
import type { ScannedFrame } from "./seams.js";

const CHUNK_OF_ROLE = { user: "user_message_chunk", agent: "agent_message_chunk", thought: "agent_thought_chunk" };

function updateFor(item: TranscriptItem, turn: number): JsonObject {
  if (item.kind === "message")
    return { sessionUpdate: CHUNK_OF_ROLE[item.role], messageId: turn, content: item.content };
  if (item.kind === "toolCall")
    return { sessionUpdate: "tool_call", toolCallId: item.sequence, content: item.toolCall.content };
  return {};
}

function withContent(item: TranscriptItem, content: unknown): TranscriptItem {
  if (item.kind === "toolCall") return { ...item, toolCall: { ...item.toolCall, content } };
  return item.kind === "message" ? ({ ...item, content } as TranscriptItem) : item;
}

function* framesFor(items: readonly TranscriptItem[]): Generator<ScannedFrame> {
  let turn = 0;
  for (const [sequence, item] of items.entries()) {
    if (item.kind === "turnEnd") turn++;
    const line = JSON.stringify(acpNotification(Acp.update, { update: updateFor(item, turn) }));
    yield { sequence, direction: "in", kind: "notification", line };
  }
}

export const redactItems = (redactor: Redactor, items: readonly TranscriptItem[]): TranscriptItem[] =>
  Array.from(
    redactor.frames(() => framesFor(items)),
    ({ sequence, line }) => {
      const rest = redactor.record(withContent(items[sequence] as TranscriptItem, undefined));
      return withContent(rest, JSON.parse(line).params.update.content);
    },
  );
