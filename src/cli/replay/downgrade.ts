// The runtime records on ACP version 2 wherever the agent has it, and most clients speak version 1.
import { Acp, acpNotification, permissionSubject, updateOf } from "../../protocol/acp.js";
import type { JsonObject, ToolCallItem } from "../../protocol/generated/types.js";
import { asArray, asObject, asString } from "../../protocol/json.js";
import { toolOutput, toolTitle } from "../../transcript/describe.js";
import { TranscriptFold } from "../../transcript/index.js";

const SAME_ON_BOTH = new Set<unknown>([
  "agent_message_chunk",
  "agent_thought_chunk",
  "session_info_update",
  "usage_update",
]);
const TOOL_KINDS = new Set<unknown>([
  "read",
  "edit",
  "delete",
  "move",
  "search",
  "execute",
  "think",
  "fetch",
  "switch_mode",
]);
const STATUSES = new Map<unknown, string>([
  [undefined, "pending"],
  ["pending", "pending"],
  ["completed", "completed"],
  ["failed", "failed"],
  ["cancelled", "failed"],
]);

/** Version 1 has no terminals of the agent's and no patches, so what a call produced is given as text. */
function version1Call(item: ToolCallItem): JsonObject {
  const { toolCallId, kind, status, locations, rawInput, rawOutput } = item.toolCall;
  const text = toolOutput(item);
  return {
    toolCallId,
    title: toolTitle(item),
    kind: TOOL_KINDS.has(kind) ? kind : "other",
    status: STATUSES.get(status) ?? "in_progress",
    content: text === "" ? [] : [{ type: "content", content: { type: "text", text } }],
    locations,
    rawInput,
    rawOutput,
  };
}

/** Translates a session's version 2 messages to version 1. */
export class Downgrade {
  readonly #calls = new TranscriptFold();
  #told: readonly unknown[] = [];
  readonly #streamed = new Set<unknown>();

  translate(message: JsonObject, sequence: number): JsonObject[] {
    const { sessionId, options } = asObject(message.params);
    const wrap = (update: JsonObject): JsonObject => acpNotification(Acp.update, { sessionId, update });
    if (message.method === Acp.update) return this.#updates(message, sequence).map(wrap);
    if (message.method !== Acp.requestPermission) return [message];
    const updates = this.#changedCalls(message, sequence);
    const toolCallId = asString(permissionSubject(message.params).toolCallId) ?? `#${sequence}`;
    const item = this.#calls.items.findLast(({ id }) => id === toolCallId) as ToolCallItem;
    return [...updates.map(wrap), { ...message, params: { sessionId, toolCall: version1Call(item), options } }];
  }

  #updates(message: JsonObject, sequence: number): JsonObject[] {
    const update = updateOf(message);
    const { sessionUpdate: kind, messageId } = update;
    if (SAME_ON_BOTH.has(kind)) {
      this.#streamed.add(messageId);
      return [update];
    }
    if (kind === "agent_message" || kind === "agent_thought") {
      // Chunks cannot be taken back, so a whole message counts only if it is the first that is heard of it.
      const blocks = this.#streamed.has(messageId) ? [] : asArray(update.content);
      if (blocks.length > 0) this.#streamed.add(messageId);
      return blocks.map((content) => ({ sessionUpdate: `${kind}_chunk`, messageId, content }));
    }
    const { entries } = asObject(update.plan);
    if (kind === "plan_update" && entries) return [{ sessionUpdate: "plan", entries }];
    return /^(tool_call|terminal)/.test(String(kind)) ? this.#changedCalls(message, sequence) : [];
  }

  #changedCalls(message: JsonObject, sequence: number): JsonObject[] {
    this.#calls.push({ sequence, recordedAt: 0, direction: "in", message });
    const before = this.#told;
    this.#told = [...this.#calls.items];
    return this.#calls.items.flatMap((item, index) => {
      if (item === before[index] || item.kind !== "toolCall") return [];
      return { sessionUpdate: index < before.length ? "tool_call_update" : "tool_call", ...version1Call(item) };
    });
  }
}
