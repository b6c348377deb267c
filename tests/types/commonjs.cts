import { type AcpUpdate, spawnRuntime } from "acp-runtime/client";

export async function firstWords(): Promise<string | undefined> {
  const session = await (await spawnRuntime()).startSession({ engine: "demo", cwd: "/" });
  for await (const update of session.prompt("hi")) {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") return update.content.text;
  }
  return undefined;
}

// @ts-expect-error: the SDK's types have not been lost on the way
export const wrong: AcpUpdate = { sessionUpdate: "usage_update", used: "many" };
