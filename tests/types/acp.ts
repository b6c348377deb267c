import type { AcpContent, AcpItem, AcpToolCall, AcpUpdate, PermissionOption, TranscriptItem } from "acp-runtime/client";
import { expectTypeOf } from "vitest";

declare const update: AcpUpdate;
switch (update.sessionUpdate) {
  case "agent_message_chunk":
    expectTypeOf(update.content).toExtend<AcpContent>();
    if (update.content.type === "text") expectTypeOf(update.content.text).toBeString();
    if (update.content.type === "image") expectTypeOf(update.content.mimeType).toBeString();
    break;
  case "tool_call":
    expectTypeOf(update.title).toBeString();
    expectTypeOf(update.locations?.[0]?.path).toEqualTypeOf<string | undefined>();
    break;
  case "plan":
    for (const entry of update.entries) expectTypeOf(entry.content).toBeString();
    break;
  case "usage_update":
    expectTypeOf(update.used).toBeNumber();
    break;
  case "state_update":
    expectTypeOf(update.state).toExtend<string>();
    break;
  // What agents add.
  case "vendor_update":
  case "_vendor/update":
    expectTypeOf(update.anything).toBeUnknown();
}

declare const toolCall: AcpToolCall;
expectTypeOf(toolCall.title).toEqualTypeOf<string | null | undefined>();
expectTypeOf(toolCall.vendorField).toBeUnknown();
expectTypeOf<"execute" | "vendor_kind">().toExtend<AcpToolCall["kind"]>();
for (const part of toolCall.content ?? []) {
  if (part.type === "diff") expectTypeOf(part.newText).toEqualTypeOf<string | undefined>();
  if (part.type === "diff") expectTypeOf(part.changes?.length).toEqualTypeOf<number | undefined>();
  if (part.type === "terminal") expectTypeOf(part.terminalId).toBeString();
  if (part.type === "content" && part.content.type === "text") expectTypeOf(part.content.text).toBeString();
}
expectTypeOf<"allow_once" | "vendor_kind">().toExtend<PermissionOption["kind"]>();

declare const item: AcpItem;
expectTypeOf(item).toExtend<TranscriptItem>();
if (item.kind === "toolCall") expectTypeOf(item.toolCall.toolCallId).toBeString();
if (item.kind === "message") expectTypeOf(item.content).toEqualTypeOf<AcpContent[]>();
