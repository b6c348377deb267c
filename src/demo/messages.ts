// The parts of ACP messages that both versions spell alike.
import { VERSION } from "../protocol/identity.js";
import { asObject } from "../protocol/json.js";
import type { MessageEntry, ToolEntry, ToolStatus } from "./store.js";

type TextBlock = { type: "text"; text: string };

type Chunk = ({ sessionUpdate: "user_message_chunk" } | { sessionUpdate: "agent_message_chunk" }) & {
  messageId: string;
  content: TextBlock;
};

interface ToolCall {
  toolCallId: string;
  title: string;
  kind: "read";
  status: ToolStatus;
  content: { type: "content"; content: TextBlock }[];
}

export const AGENT_INFO = { name: "acp-runtime-demo", title: "Demo agent", version: VERSION };

export const PERMISSION_OPTIONS = [
  { optionId: "allow", name: "Allow", kind: "allow_once" as const },
  { optionId: "reject", name: "Reject", kind: "reject_once" as const },
];

export const isAllowed = (answer: unknown): boolean => asObject(asObject(answer).outcome).optionId === "allow";

export function chunk({ kind, id, text }: MessageEntry): Chunk {
  return { sessionUpdate: `${kind}_message_chunk`, messageId: id, content: { type: "text", text } };
}

export function toolCall({ id, status, text }: ToolEntry): ToolCall {
  const content: ToolCall["content"] = text === "" ? [] : [{ type: "content", content: { type: "text", text } }];
  return { toolCallId: id, title: "List the working directory", kind: "read", status, content };
}
