// ACP version 2: a prompt is accepted at once, and the turn is told by state updates.
import {
  type AgentApp,
  type AgentContext,
  agent,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/experimental/v2/unstable";
import { AGENT_INFO, chunk, isAllowed, PERMISSION_OPTIONS, toolCall } from "./messages.js";
import type { Sessions, StartedTurn } from "./sessions.js";
import type { Entry, ToolEntry } from "./store.js";
import type { Audience } from "./turn.js";

const INTERNAL_ERROR = -32603;

class SessionClient implements Audience {
  constructor(
    private readonly client: AgentContext,
    private readonly sessionId: string,
  ) {}

  report(update: SessionUpdate): Promise<void> {
    return this.client.notify("session/update", { sessionId: this.sessionId, update });
  }

  show(entry: Entry): Promise<void> {
    return entry.kind === "tool" ? this.showResult(entry) : this.report(chunk(entry));
  }

  showResult(tool: ToolEntry): Promise<void> {
    return this.report({ sessionUpdate: "tool_call_update", ...toolCall(tool) });
  }

  async allows(tool: ToolEntry, cancellationSignal: AbortSignal): Promise<boolean> {
    const subject = { type: "tool_call" as const, toolCall: toolCall(tool) };
    const params = { sessionId: this.sessionId, title: subject.toolCall.title, subject, options: PERMISSION_OPTIONS };
    await this.report({ sessionUpdate: "state_update", state: "requires_action" });
    try {
      return isAllowed(await this.client.request("session/request_permission", params, { cancellationSignal }));
    } finally {
      // After a cancel the turn has ended without this answer, and `running` would open another.
      if (!cancellationSignal.aborted) await this.report({ sessionUpdate: "state_update", state: "running" });
    }
  }

  async tell(turn: StartedTurn): Promise<void> {
    await this.report({ sessionUpdate: "state_update", state: "running" });
    const ending = await turn
      .run()
      .catch(({ message }: Error) => ({ stopReason: "error" as const, error: { code: INTERNAL_ERROR, message } }));
    await this.report({ sessionUpdate: "state_update", state: "idle", ...ending });
  }
}

export function version2Agent(sessions: Sessions): AgentApp {
  return agent({ name: AGENT_INFO.name })
    .onRequest("initialize", () => ({ protocolVersion: 2, info: AGENT_INFO, capabilities: { session: {} } }))
    .onRequest("session/new", ({ params }) => sessions.create(params.cwd))
    .onRequest("session/list", ({ params }) => ({ sessions: sessions.list(params.cwd) }))
    .onRequest("session/resume", async ({ params: { sessionId, cwd, replayFrom }, client }) => {
      const audience = new SessionClient(client, sessionId);
      await sessions.reopen(sessionId, cwd, replayFrom ? audience : undefined);
      if (replayFrom) await audience.report({ sessionUpdate: "replay_complete" });
      return {};
    })
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
      const audience = new SessionClient(client, sessionId);
      const turn = sessions.startTurn(sessionId, prompt, audience);
      await audience.report({ sessionUpdate: "user_message", messageId: turn.messageId, content: prompt });
      // This fails only once the client is gone, and then nobody is left to tell.
      audience.tell(turn).catch(() => {});
      return { messageId: turn.messageId };
    })
    .onRequest("session/close", ({ params }) => sessions.close(params.sessionId))
    .onNotification("session/cancel", ({ params }) => sessions.cancel(params.sessionId));
}
