// ACP's values as the SDK types them, on both versions. Agents add fields and variants of their own, and nothing
// checks what they send, so each type is open.
import type * as v1 from "@agentclientprotocol/sdk";
import type * as v2 from "@agentclientprotocol/sdk/experimental/v2";
import type {
  ContentBlock,
  JsonObject,
  MessageItem,
  PlanItem,
  ToolCallItem,
  TurnEndItem,
} from "../protocol/generated/types.js";

/** Any string, with the known ones offered by an editor. */
export type OrOther<Known extends string> = Known | (string & {});

type FieldOf<Union> = Union extends unknown ? keyof Union : never;

/** Version 2 ends each union in variants for unknown tags, which would blur the known ones. */
type Known<Union, Tag extends keyof Union> = Union extends unknown
  ? `_${string}` extends Union[Tag]
    ? never
    : Union
  : never;

/**
 * The known variants, and any other. TypeScript keeps a variant whose tag is any string when it narrows to a known tag,
 * so that variant declares the known fields as `never`: in a union they then add nothing.
 */
type Open<Union, Tag extends string> = JsonObject &
  (Union | Record<Tag, `_${string}`> | (Record<Tag, string> & Record<Exclude<FieldOf<Union>, Tag>, never>));

/** Each variant, with those of its fields that `Fields` names given the types there. */
type With<Union, Fields> = Union extends unknown
  ? { [Name in keyof Union]: Name extends keyof Fields ? Fields[Name] : Union[Name] }
  : never;

export type AcpContent = ContentBlock & Open<v1.ContentBlock, "type">;

/** It has `path`, `oldText` and `newText` on version 1, and `changes` on version 2. */
type Diff = { type: "diff" } & Partial<v1.Diff & v2.Diff>;

export type AcpToolContent = Open<
  With<Exclude<v1.ToolCallContent, { type: "diff" }> | Diff, { content: AcpContent }>,
  "type"
>;

interface ToolCallFields {
  kind: OrOther<v1.ToolKind> | null;
  status: OrOther<v1.ToolCallStatus> | null;
  content: AcpToolContent[] | null;
}

export type AcpToolCall = JsonObject & Partial<With<v1.ToolCallUpdate, ToolCallFields>>;

type Updates = v1.SessionUpdate | Known<v2.SessionUpdate, "sessionUpdate">;
type Tagged<Union, Tag> = Extract<Union, { sessionUpdate: Tag }>;
type ToolTag = "tool_call" | "tool_call_update";
type ChunkTag = `${"user_message" | "agent_message" | "agent_thought"}_chunk`;
type MessageTag = "user_message" | "agent_message" | "agent_thought";

/** Narrow it by `sessionUpdate`. */
export type AcpUpdate = Open<
  | With<Tagged<v1.SessionUpdate, ToolTag>, ToolCallFields>
  | With<Tagged<v1.SessionUpdate, ChunkTag>, { content: AcpContent }>
  | With<Tagged<Updates, MessageTag>, { content: AcpContent[] | null }>
  | With<Tagged<Updates, "tool_call_content_chunk">, { content: AcpToolContent }>
  | Exclude<Updates, { sessionUpdate: ToolTag | ChunkTag | MessageTag | "tool_call_content_chunk" }>,
  "sessionUpdate"
>;

/** A `TranscriptItem`, with ACP's types. */
export type AcpItem =
  | With<MessageItem, { content: AcpContent[] }>
  | With<ToolCallItem, { toolCall: AcpToolCall & { toolCallId: string } }>
  | With<PlanItem, { entries: (JsonObject & Pick<v1.PlanEntry, "content"> & Partial<v1.PlanEntry>)[] }>
  | TurnEndItem;

export type AcpOptionKind = OrOther<v1.PermissionOptionKind>;
