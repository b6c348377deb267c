// ACP version 1: a turn lasts as long as its prompt request.
import { type AgentApp, type AgentContext, agent, type SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { AGENT_INFO, chunk, isAllowed, PERMISSION_OPTIONS, toolCall } from "./messages.js";
import type { Sessions } from "./sessions.js";
import type { Audience } from "./turn.js";

function audience(client: AgentContext, sessionId: string): Audience {
  const send = (update: SessionUpdate): Promise<void> => client.notify("session/update", { sessionId, update });
  return {
    report: send,
    show: (entry) => send(entry.kind === "tool" ? { sessionUpdate: "tool_call", ...toolCall(entry) } : chunk(entry)),
    showResult: (tool) => send({ sessionUpdate: "tool_call_update", ...toolCall(tool) }),
    async allows(tool, cancellationSignal) {
      const params = { sessionId, toolCall: toolCall(tool), options: PERMISSION_OPTIONS };
      return isAllowed(await client.request("session/request_permission", params, { cancellationSignal }));
    },
  };
}

export function version1Agent(sessions: Sessions): AgentApp {
  return agent({ name: AGENT_INFO.name })
    .onRequest("initialize", () => ({
      protocolVersion: 1,
      agentInfo: AGENT_INFO,
      agentCapabilities: { loadSession: true, sessionCapabilities: { list: {}, resume: {}, close: {} } },
    }))
    .onRequest("session/new", ({ params }) => sessions.create(params.cwd))
    .onRequest("session/list", ({ params }) => ({ sessions: sessions.list(params.cwd) }))
    .onRequest("session/load", async ({ params: { sessionId, cwd }, client }) => {
      await sessions.reopen(sessionId, cwd, audience(client, sessionId));
      return {};
    })
    .onRequest("session/resume", async ({ params: { sessionId, cwd } }) => {
      await sessions.reopen(sessionId, cwd);
      return {};
    })
    .onRequest("session/prompt", ({ params: { sessionId, prompt }, client }) =>
      sessions.startTurn(sessionId, prompt, audience(client, sessionId)).run(),
    )
    .onRequest("session/close", ({ params }) => sessions.close(params.sessionId))
    .onNotification("session/cancel", ({ params }) => sessions.cancel(params.sessionId));
}
