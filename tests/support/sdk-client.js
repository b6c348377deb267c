import { Readable, Writable } from "node:stream";
import * as v2 from "@agentclientprotocol/sdk/experimental/v2/unstable";
import * as v1 from "@agentclientprotocol/sdk/unstable";
import { textPrompt } from "./frames.js";
import { waitFor } from "./wait.js";

/** A client on the official ACP SDK, which checks what it receives, for the agent on the stdio of `child`. */
export async function connectSdkClient(child, version, cwd, onPermission) {
  const sdk = version === 2 ? v2 : v1;
  const updates = [];
  const { agent } = sdk
    .client()
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", onPermission)
    .connect(sdk.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request("initialize", { protocolVersion: version, info: { name: "test", version: "1" } });
  const where = { cwd: cwd, mcpServers: [] };
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    child,
    agent,
    updates,
    of,
    text: (role = "agent") => of(`${role}_message_chunk`).reduce((text, { content }) => text + content.text, ""),
    create: async () => (await agent.request("session/new", where)).sessionId,
    load: (sessionId) =>
      version === 2
        ? agent.request("session/resume", { sessionId, ...where, replayFrom: { type: "start" } })
        : agent.request("session/load", { sessionId, ...where }),
    async turn(sessionId, text = "hello") {
      const from = updates.length;
      const result = await agent.request("session/prompt", { sessionId, prompt: textPrompt(text) });
      return version === 1 ? result : waitFor(() => updates.slice(from).find(({ state }) => state === "idle"));
    },
  };
}
