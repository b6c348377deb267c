import { contentText, spawnRuntime } from "acp-runtime/client";

const runtime = await spawnRuntime({ data: ".cache/minimal" });
const onPermission = ({ options }) => options.find(({ kind }) => kind === "allow_once").optionId;
const session = await runtime.startSession({ engine: "demo", cwd: process.cwd(), onPermission });
for await (const update of session.prompt("What is in this directory?")) {
  if (update.sessionUpdate === "agent_message_chunk") process.stdout.write(contentText([update.content]));
}
console.log();
await runtime.close();
