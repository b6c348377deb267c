// When a turn opens and ends. Version 1 tells by its prompt's response, version 2 by state updates, and either may
// stray; every way ends in `endTurn`, exactly once.
import { hasFailed } from "../protocol/acp.js";
import { agentError, ErrorCode, type RuntimeError } from "../protocol/errors.js";
import type { JsonObject, State } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { forgetForeground } from "./activities.js";
import { shortOutput } from "./output.js";
import type { SentPrompt, Turn } from "./state.js";
import type { Transition } from "./transition.js";
import { countTokens } from "./usage.js";

export const RUNTIME_RESTARTED = "runtime restarted";
const REMEMBERED_MESSAGE_IDS = 32;

interface Ending {
  stopReason: string;
  /** What the agent ended it with. */
  result?: JsonObject;
  error?: unknown;
  /** What the waiting call fails with. */
  failure?: RuntimeError;
}

function openTurn(transition: Transition, prompt: SentPrompt | null): void {
  const turn: Turn = {
    prompt,
    stateBefore: transition.state.stateBeforeQuestion ?? transition.state.state,
    workReported: false,
    isPromptSeen: false,
    heldIdle: null,
    output: "",
    outputId: null,
    attachedDeliveries: [],
    cancelledFor: [],
    kill: null,
  };
  transition.set({ turn });
  transition.count("turnsStarted");
  transition.become("running");
  forgetForeground(transition);
}

export function promptSent(transition: Transition, prompt: SentPrompt, params: unknown): void {
  const { executionId, executionRole } = asObject(asObject(asObject(params)._meta).alwith);
  if (typeof executionId === "string") transition.set({ executionId, executionRole: asString(executionRole) ?? null });
  transition.set({ reusableDraft: false });
  if (!transition.state.turn) openTurn(transition, prompt);
  else transition.set({ promptsBehind: [...transition.state.promptsBehind, prompt.requestId] });
}

function restingState(transition: Transition): State {
  const { state, parentSessionId } = transition.state;
  return (state === "running" || state === "done") && parentSessionId === null ? "done" : "idle";
}

export function noteEnd(transition: Transition, ending: Ending, output = "", deliveryId?: string): number {
  const { stopReason, error, result } = ending;
  if (stopReason !== "interrupted") transition.count("turnsCompleted");
  countTokens(transition, result?.usage);
  transition.set({ turnsEnded: transition.state.turnsEnded + 1, lastStopReason: stopReason });
  return transition.note("turnEnded", { stopReason, output, error: error ?? undefined, deliveryId });
}

/** Closes the open turn and tells those who waited for it. */
function release(transition: Transition, { stopReason, result, failure }: Ending, lastSequence: number): void {
  const { prompt, attachedDeliveries } = transition.state.turn as Turn;
  const { callId, deliveryId } = prompt ?? {};
  if (callId !== undefined) {
    if (failure) transition.effect({ type: "callFailed", callId, error: failure });
    else transition.effect({ type: "callEnded", callId, result: { ...result, stopReason, lastSequence } });
  }
  for (const id of deliveryId === undefined ? attachedDeliveries : [deliveryId, ...attachedDeliveries]) {
    transition.effect({ type: "deliveryMoved", deliveryId: id, turnState: "ended", stopReason });
  }
  const [requestId, ...promptsBehind] = transition.state.promptsBehind;
  transition.set({ turn: null, promptsBehind });
  if (requestId !== undefined) openTurn(transition, { requestId });
}

export function endTurn(transition: Transition, ending: Ending): void {
  const { output, prompt, cancelledFor } = transition.state.turn as Turn;
  const isCutShort = cancelledFor.includes("quiesce") && transition.state.parentSessionId === null;
  if (isCutShort) transition.become("requires_action", RUNTIME_RESTARTED);
  else transition.become(restingState(transition));
  release(transition, ending, noteEnd(transition, ending, shortOutput(output), prompt?.deliveryId));
}

export function endingOfIdle(transition: Transition, report: JsonObject): Ending {
  const stopReason = asString(report.stopReason) ?? "end_turn";
  if (stopReason === "error") transition.count("errors");
  return { stopReason, result: report, error: report.error };
}

export function reportState(transition: Transition, report: JsonObject): void {
  const reported = asString(report.state);
  const { turn, stopping, reported: previous } = transition.state;
  if (reported === undefined || stopping !== null) return;
  transition.set({ reported });
  if (reported === "running" || reported === "requires_action") {
    if (!turn) openTurn(transition, null);
    transition.setTurn({ workReported: true });
    transition.become(reported);
  } else if (reported === "idle" && turn?.workReported) endTurn(transition, endingOfIdle(transition, report));
  else if (reported === "idle" && !turn && previous !== "idle") transition.become(restingState(transition));
}

/** How a prompt's response would end its turn; `undefined` if it only says that the prompt was accepted. */
function endingOf(transition: Transition, response: JsonObject): Ending | undefined {
  if (hasFailed(response)) {
    const failure = agentError(response.error);
    if (failure.code === ErrorCode.requestCancelled) return { stopReason: "cancelled" };
    return { stopReason: "error", error: response.error, failure };
  }
  const result = asObject(response.result);
  const isAcceptance = result.messageId !== undefined || (transition.context.abilities?.protocolVersion ?? 1) >= 2;
  const stopReason = asString(result.stopReason) ?? (isAcceptance ? undefined : "end_turn");
  return stopReason === undefined ? undefined : { stopReason, result };
}

/** Returns whether the agent had accepted a prompt under this id before. */
function rememberAcceptance(transition: Transition, response: JsonObject): boolean {
  const messageId = asString(asObject(response.result).messageId);
  const known = transition.state.acceptedMessageIds;
  if (messageId === undefined) return false;
  if (known.includes(messageId)) return true;
  transition.set({ acceptedMessageIds: [...known, messageId].slice(-REMEMBERED_MESSAGE_IDS) });
  return false;
}

export function promptAnswered(transition: Transition, sequence: number, response: JsonObject): void {
  const { turn, stopping, promptsBehind, lastStopReason } = transition.state;
  const isRepeat = rememberAcceptance(transition, response);
  if (!turn || stopping !== null) return;
  const ending = endingOf(transition, response);
  if (!turn.prompt || turn.prompt.requestId !== response.id) {
    if (promptsBehind.some((id) => id === response.id)) laterPromptAnswered(transition, response, ending);
  } else if (!ending) {
    if (!isRepeat || turn.workReported) return;
    transition.count("turnsStarted", -1);
    transition.become(turn.stateBefore === "done" ? "done" : "idle");
    release(transition, { stopReason: lastStopReason ?? "end_turn", result: asObject(response.result) }, sequence);
  } else if (!hasFailed(response) || !turn.workReported) endTurn(transition, ending);
  else if (ending.failure && turn.prompt.callId !== undefined) {
    // The call fails now. The work that was reported goes on until the agent says that it is over.
    transition.effect({ type: "callFailed", callId: turn.prompt.callId, error: ending.failure });
    transition.setTurn({ prompt: { ...turn.prompt, callId: undefined } });
  }
}

/** A raw prompt sent during the turn was refused, joined that turn, or has had a turn of its own meanwhile. */
function laterPromptAnswered(transition: Transition, response: JsonObject, ending: Ending | undefined): void {
  transition.set({ promptsBehind: transition.state.promptsBehind.filter((id) => id !== response.id) });
  if (!ending?.result) return;
  transition.count("turnsStarted");
  noteEnd(transition, ending);
}
