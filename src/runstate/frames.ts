// Hands each frame of a session to the modules that it concerns.
import { Acp, hasFailed, isToolCallUpdate, updateOf } from "../protocol/acp.js";
import { ErrorCode } from "../protocol/errors.js";
import type { JsonObject, RequestId } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { followBackground, followSubagent, followTerminal, followToolCall } from "./activities.js";
import { followPromptResponse, followState, promptSeen } from "./idle-race.js";
import type { FrameInput } from "./input.js";
import { endAnonymousMessage, followChunk, followWholeMessage } from "./output.js";
import { steerAnswered } from "./queue.js";
import { openRequest, requestAnswered, requestWithdrawn } from "./requests.js";
import type { Transition } from "./transition.js";
import { promptAnswered, promptSent } from "./turns.js";
import { followUsage } from "./usage.js";

export function applyFrame(transition: Transition, { frame, message, answers }: FrameInput): void {
  if (frame.direction === "out") {
    if (frame.kind === "response") requestAnswered(transition, message.id);
    else if (frame.kind === "request" && message.method === Acp.prompt) {
      promptSent(transition, { requestId: message.id as RequestId }, message.params);
    }
  } else if (frame.kind === "request") openRequest(transition, frame.sequence, message);
  else if (frame.kind === "response") applyResponse(transition, frame.sequence, message, answers);
  else if (message.method === Acp.cancelRequest) requestWithdrawn(transition, asObject(message.params).requestId);
  else applyUpdate(transition, updateOf(message), frame.replay);
}

function applyResponse(transition: Transition, sequence: number, response: JsonObject, method?: string): void {
  if (hasFailed(response) && asObject(response.error).code !== ErrorCode.requestCancelled) transition.count("errors");
  if (method === Acp.prompt) {
    followPromptResponse(transition, response);
    promptAnswered(transition, sequence, response);
  } else if (method === Acp.steer) steerAnswered(transition, response);
}

function applyUpdate(transition: Transition, update: JsonObject, isReplay: boolean): void {
  const kind = update.sessionUpdate;
  if (kind === "session_info_update") {
    if (update.title !== undefined) transition.set({ title: asString(update.title) ?? "" });
  } else if (isReplay) return;
  else if (kind === "agent_message_chunk") followChunk(transition, update);
  else if (kind === "agent_message") followWholeMessage(transition, update);
  else if (kind === "user_message" || kind === "user_message_chunk") promptSeen(transition);
  else if (kind === "usage_update") followUsage(transition, update);
  else if (kind === "terminal_update") followTerminal(transition, update);
  else if (kind === "subagent_update") followSubagent(transition, update);
  else if (kind === "agent_thought_chunk") endAnonymousMessage(transition);
  else if (isToolCallUpdate(update)) {
    if (kind === "tool_call") endAnonymousMessage(transition);
    followToolCall(transition, update);
  } else if (kind === "state_update") {
    followBackground(transition, update.background);
    followState(transition, update);
  }
}
