// When a turn opens and ends. Version 1 tells by its prompt's response, version 2 by state updates, and either may
// stray; every way ends in `closeTurn`, exactly once.
import { hasFailed } from "../protocol/acp.js";
import { agentError, ErrorCode, type RuntimeError } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { forgetForeground } from "./activities.js";
import type { Draft } from "./draft.js";
import { shortOutput } from "./output.js";
import type { SentPrompt, Turn } from "./state.js";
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

function openTurn(draft: Draft, prompt: SentPrompt | null): void {
  const turn: Turn = {
    prompt,
    stateBefore: draft.state.stateBeforeQuestion ?? draft.state.state,
    workReported: false,
    isPromptSeen: false,
    heldIdle: null,
    output: "",
    outputId: null,
    attachedDeliveries: [],
    cancelledFor: [],
    kill: null,
  };
  draft.set({ turn });
  draft.count("turnsStarted");
  draft.move("workBegan");
  forgetForeground(draft);
}

/** A prompt's metadata may name an execution: a job of the host's that the session then belongs to. */
export function followExecution(draft: Draft, params: unknown): void {
  const { executionId, executionRole } = asObject(asObject(asObject(params)._meta).alwith);
  if (typeof executionId === "string") draft.set({ executionId, executionRole: asString(executionRole) ?? null });
}

export function promptSent(draft: Draft, prompt: SentPrompt): void {
  draft.set({ reusableDraft: false });
  if (!draft.state.turn) openTurn(draft, prompt);
  else draft.set({ promptsBehind: [...draft.state.promptsBehind, prompt.requestId] });
}

const endWork = (draft: Draft): void =>
  draft.move(draft.state.parentSessionId === null ? "workEnded" : "subagentEnded");

export function noteEnd(draft: Draft, ending: Ending, output = "", deliveryId?: string): number {
  const { stopReason, error, result } = ending;
  if (stopReason !== "interrupted") draft.count("turnsCompleted");
  countTokens(draft, result?.usage);
  draft.set({ turnsEnded: draft.state.turnsEnded + 1, lastStopReason: stopReason });
  return draft.note("turnEnded", { stopReason, output, error: error ?? undefined, deliveryId });
}

/** Closes the open turn and tells those who waited for it. */
function release(draft: Draft, { stopReason, result, failure }: Ending, lastSequence: number): void {
  const { prompt, attachedDeliveries } = draft.state.turn as Turn;
  const { callId, deliveryId } = prompt ?? {};
  if (callId !== undefined) {
    if (failure) draft.effect({ type: "callFailed", callId, error: failure });
    else draft.effect({ type: "callEnded", callId, result: { ...result, stopReason, lastSequence } });
  }
  for (const id of deliveryId === undefined ? attachedDeliveries : [deliveryId, ...attachedDeliveries]) {
    draft.effect({ type: "deliveryMoved", deliveryId: id, turnState: "ended", stopReason });
  }
  const [requestId, ...promptsBehind] = draft.state.promptsBehind;
  draft.set({ turn: null, promptsBehind });
  if (requestId !== undefined) openTurn(draft, { requestId });
}

function closeTurn(draft: Draft, ending: Ending): void {
  const { output, prompt } = draft.state.turn as Turn;
  release(draft, ending, noteEnd(draft, ending, shortOutput(output), prompt?.deliveryId));
}

export function endTurn(draft: Draft, ending: Ending): void {
  const { turn, parentSessionId } = draft.state;
  if (turn?.cancelledFor.includes("quiesce") && parentSessionId === null) draft.move("interrupted", RUNTIME_RESTARTED);
  else endWork(draft);
  closeTurn(draft, ending);
}

/** Ends the turn of a session that has left its agent. `interruption` is `null` when somebody asked for that. */
export function cutTurnShort(draft: Draft, interruption: string | null, failure: RuntimeError): void {
  draft.move(interruption === null ? "stopped" : "interrupted", interruption);
  closeTurn(draft, { stopReason: "interrupted", failure });
}

export function endingOfIdle(draft: Draft, report: JsonObject): Ending {
  const stopReason = asString(report.stopReason) ?? "end_turn";
  if (stopReason === "error") draft.count("errors");
  return { stopReason, result: report, error: report.error };
}

export function reportState(draft: Draft, report: JsonObject): void {
  const reported = asString(report.state);
  const { turn, stopping, reported: previous } = draft.state;
  if (reported === undefined || stopping !== null) return;
  draft.set({ reported });
  if (reported === "running" || reported === "requires_action") {
    if (!turn) openTurn(draft, null);
    draft.setTurn({ workReported: true });
    draft.move(reported === "running" ? "workBegan" : "waitBegan");
  } else if (reported === "idle" && turn?.workReported) endTurn(draft, endingOfIdle(draft, report));
  else if (reported === "idle" && !turn && previous !== "idle") endWork(draft);
}

/** How a prompt's response would end its turn; `undefined` if it only says that the prompt was accepted. */
function endingOf(draft: Draft, response: JsonObject): Ending | undefined {
  if (hasFailed(response)) {
    const failure = agentError(response.error);
    if (failure.code === ErrorCode.requestCancelled) return { stopReason: "cancelled" };
    return { stopReason: "error", error: response.error, failure };
  }
  const result = asObject(response.result);
  const isAcceptance = result.messageId !== undefined || (draft.context.abilities?.protocolVersion ?? 1) >= 2;
  const stopReason = asString(result.stopReason) ?? (isAcceptance ? undefined : "end_turn");
  return stopReason === undefined ? undefined : { stopReason, result };
}

/** Returns whether the agent had accepted a prompt under this id before. */
function rememberAcceptance(draft: Draft, response: JsonObject): boolean {
  const messageId = asString(asObject(response.result).messageId);
  const known = draft.state.acceptedMessageIds;
  if (messageId === undefined) return false;
  if (known.includes(messageId)) return true;
  draft.set({ acceptedMessageIds: [...known, messageId].slice(-REMEMBERED_MESSAGE_IDS) });
  return false;
}

export function promptAnswered(draft: Draft, sequence: number, response: JsonObject): void {
  const { turn, stopping, promptsBehind, lastStopReason } = draft.state;
  const isRepeat = rememberAcceptance(draft, response);
  if (!turn || stopping !== null) return;
  const ending = endingOf(draft, response);
  if (!turn.prompt || turn.prompt.requestId !== response.id) {
    if (promptsBehind.some((id) => id === response.id)) laterPromptAnswered(draft, response, ending);
  } else if (!ending) {
    if (!isRepeat || turn.workReported) return;
    draft.count("turnsStarted", -1);
    draft.moveBack("promptRepeated", turn.stateBefore === "done" ? "done" : "idle");
    release(draft, { stopReason: lastStopReason ?? "end_turn", result: asObject(response.result) }, sequence);
  } else if (!hasFailed(response) || !turn.workReported) endTurn(draft, ending);
  else if (ending.failure && turn.prompt.callId !== undefined) {
    // The call fails now. The work that was reported goes on until the agent says that it is over.
    draft.effect({ type: "callFailed", callId: turn.prompt.callId, error: ending.failure });
    draft.setTurn({ prompt: { ...turn.prompt, callId: undefined } });
  }
}

/** A raw prompt sent during the turn was refused, joined that turn, or has had a turn of its own meanwhile. */
function laterPromptAnswered(draft: Draft, response: JsonObject, ending: Ending | undefined): void {
  draft.set({ promptsBehind: draft.state.promptsBehind.filter((id) => id !== response.id) });
  if (!ending?.result) return;
  draft.count("turnsStarted");
  noteEnd(draft, ending);
}
