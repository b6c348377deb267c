// Code as it was written when updates and tool calls were plain objects. It must go on compiling.
import type {
  Client,
  JsonObject,
  PermissionOption,
  PermissionRequest,
  Session,
  SessionUpdate,
  Turn,
} from "acp-runtime/client";

declare const client: Client;
declare const session: Session;

export const plain: Turn = session.prompt("hi");
export const updates: SessionUpdate[] = [{ sessionUpdate: "anything", more: 1 }];
for await (const update of session.prompt("hi")) {
  updates.push(update);
  const { sessionUpdate, content, whatever } = update;
  if (sessionUpdate === "unheard_of") console.log(content, whatever);
  if (update.sessionUpdate === "agent_message_chunk") (update.content as { text: string }).text.trim();
  if (update.sessionUpdate === "tool_call") (update.title as string).trim();
  if (update.sessionUpdate === "tool_call_update" && update.status === "timed_out") console.log(update.rawOutput);
  if (update.sessionUpdate === "plan") console.log((update.entries as JsonObject[]).length);
}

export const option: PermissionOption = { optionId: "a", name: "A", kind: String("any") };
export const fake = (request: PermissionRequest, toolCall: JsonObject): PermissionRequest => ({ ...request, toolCall });

await client.startSession({
  engine: "demo",
  cwd: "/",
  onPermission({ toolCall, options }) {
    const asObject: JsonObject = toolCall;
    const command = (toolCall.rawInput as { command?: string } | undefined)?.command;
    console.log(asObject, command, toolCall.title as string, toolCall.kind === "strange");
    return options.find(({ kind }) => kind.startsWith("allow"))?.optionId;
  },
});
