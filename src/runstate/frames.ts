// Hands each frame of a session to the modules that it concerns.
import { Acp, hasFailed, isToolCallUpdate, updateOf } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { followBackground, followSubagent, followTerminal, followToolCall } from "./activities.js";
import type { Draft } from "./draft.js";
import { releaseForPrompt } from "./holds.js";
import { followPromptResponse, followState, promptSeen } from "./idle-race.js";
import type { FrameInput } from "./input.js";
import { followPrompt, setAgentTitle } from "./naming.js";
import { endAnonymousMessage, followChunk, followWholeMessage } from "./output.js";
import { steerAnswered } from "./queue.js";
import { openRequest, requestAnswered, requestWithdrawn } from "./requests.js";
import { followExecution, promptAnswered, promptSent } from "./turns.js";
import { followUsage } from "./usage.js";

export function applyFrame(draft: Draft, { frame, message, answers }: FrameInput): void {
  if (frame.direction === "out") {
    if (frame.kind === "response") requestAnswered(draft, message);
    else if (frame.kind === "request" && message.method === Acp.prompt) {
      releaseForPrompt(draft);
      followExecution(draft, message.params);
      followPrompt(draft, message.params);
      promptSent(draft, { requestId: message.id as RequestId }, draft.context.actor);
    }
  } else if (frame.kind === "request") openRequest(draft, frame.sequence, message);
  else if (frame.kind === "response") applyResponse(draft, frame.sequence, message, answers);
  else if (message.method === Acp.cancelRequest) requestWithdrawn(draft, asObject(message.params).requestId);
  else applyUpdate(draft, updateOf(message), frame.replay);
}

function applyResponse(draft: Draft, sequence: number, response: JsonObject, method?: string): void {
  if (hasFailed(response) && asObject(response.error).code !== ErrorCode.requestCancelled) draft.count("errors");
  if (method === Acp.prompt) {
    followPromptResponse(draft, response);
    promptAnswered(draft, sequence, response);
  } else if (method === Acp.steer) steerAnswered(draft, response);
}

function applyUpdate(draft: Draft, update: JsonObject, isReplay: boolean): void {
  const kind = update.sessionUpdate;
  if (kind === "session_info_update") {
    if (update.title !== undefined) setAgentTitle(draft, asString(update.title) ?? "");
  } else if (isReplay) return;
  else if (kind === "agent_message_chunk") followChunk(draft, update);
  else if (kind === "agent_message") followWholeMessage(draft, update);
  else if (kind === "user_message" || kind === "user_message_chunk") promptSeen(draft);
  else if (kind === "usage_update") followUsage(draft, update);
  else if (kind === "terminal_update") followTerminal(draft, update);
  else if (kind === "subagent_update") followSubagent(draft, update);
  else if (kind === "agent_thought_chunk") endAnonymousMessage(draft);
  else if (isToolCallUpdate(update)) {
    if (kind === "tool_call") endAnonymousMessage(draft);
    followToolCall(draft, update);
  } else if (kind === "state_update") {
    followBackground(draft, update.background);
    followState(draft, update);
  }
}
