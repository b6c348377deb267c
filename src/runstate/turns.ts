// When a turn opens and ends. Version 1 tells by its prompt's response, version 2 by state updates, and either may
// stray; every way ends in `closeTurn`, exactly once.
import { hasFailed } from "../protocol/acp.js";
import { accountProblemOf } from "../protocol/agent-failures.js";
import { agentError, ErrorCode, type RuntimeError } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { forgetForeground } from "./activities.js";
import type { Draft } from "./draft.js";
import { hold } from "./holds.js";
import { shortOutput } from "./output.js";
import type { SentPrompt, Turn, TurnOrigin } from "./state.js";
import { type Ending, recordEnd, recordStart } from "./turn-records.js";

export const RUNTIME_RESTARTED = "runtime restarted";
const REMEMBERED_MESSAGE_IDS = 32;

function openTurn(draft: Draft, prompt: SentPrompt | null, origin: TurnOrigin): void {
  const turn: Turn = {
    number: recordStart(draft, origin, prompt?.deliveryId),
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
  draft.move("workBegan");
  forgetForeground(draft);
}

/** A prompt's metadata may name an execution: a job of the host's that the session then belongs to. */
export function followExecution(draft: Draft, params: unknown): void {
  const { executionId, executionRole } = asObject(asObject(asObject(params)._meta).alwith);
  if (typeof executionId === "string") draft.set({ executionId, executionRole: asString(executionRole) ?? null });
}

export function promptSent(draft: Draft, prompt: SentPrompt, actor: string): void {
  const origin = { sequence: draft.lastSequence, actor };
  // A session that was handed off and is prompted all the same has a future of its own again.
  draft.set({ reusableDraft: false, continuedBy: null });
  // A raw prompt may follow the load of a session that is new to the journal, and every turn is in the change log.
  draft.set({ listed: true });
  if (!draft.state.turn) openTurn(draft, prompt, origin);
  else draft.set({ promptsBehind: [...draft.state.promptsBehind, { requestId: prompt.requestId, ...origin }] });
}

const endWork = (draft: Draft): void =>
  draft.move(draft.state.parentSessionId === null ? "workEnded" : "subagentEnded");

/** Closes the open turn and tells those who waited for it. */
function release(draft: Draft, { stopReason, result, failure }: Ending, lastSequence: number): void {
  const { prompt, attachedDeliveries } = draft.state.turn as Turn;
  const { callId, deliveryId } = prompt ?? {};
  if (callId !== undefined) {
    if (failure) draft.effect({ type: "callFailed", callId, error: failure });
    else draft.effect({ type: "callEnded", callId, result: { ...result, stopReason, lastSequence } });
  }
  for (const id of deliveryId === undefined ? attachedDeliveries : [deliveryId, ...attachedDeliveries]) {
    draft.moveDelivery({ deliveryId: id, turnState: "ended", stopReason });
  }
  const [next, ...promptsBehind] = draft.state.promptsBehind;
  draft.set({ turn: null, promptsBehind });
  if (next) openTurn(draft, { requestId: next.requestId }, next);
}

/** Holds the queue if the account cannot serve a turn. Returns whether that is so. */
function holdAfter(draft: Draft, { stopReason, error }: Ending): boolean {
  const problem = stopReason === "error" ? accountProblemOf(error) : undefined;
  if (problem) hold(draft, problem);
  return problem !== undefined;
}

/** Context that the model may never have seen waits for the next prompt. Telling it twice costs less than losing it. */
function settleCarried(draft: Draft, { stopReason }: Ending, wasRefused: boolean): void {
  const { carried, attachedDeliveries, output } = draft.state.turn as Turn;
  if (!carried) return;
  const wasCutEarly = output === "" && (stopReason === "interrupted" || stopReason === "cancelled");
  if (carried.hasHandoffContext && stopReason !== "error" && !wasCutEarly) draft.set({ hasHandoffContext: false });
  if (!wasRefused) return;
  const returned = new Set(carried.passives.map(({ id }) => id));
  draft.setTurn({ attachedDeliveries: attachedDeliveries.filter((id) => !returned.has(id)) });
  draft.set({ queue: [...carried.passives, ...draft.state.queue] });
}

function closeTurn(draft: Draft, ending: Ending): void {
  const { number, output, prompt, cancelledFor } = draft.state.turn as Turn;
  const isOverBudget = cancelledFor.includes("budget") || cancelledFor.includes("silence");
  const { interruption } = draft.state;
  const ended = { number, output: shortOutput(output), deliveryId: prompt?.deliveryId, isOverBudget, interruption };
  settleCarried(draft, ending, holdAfter(draft, ending));
  release(draft, ending, recordEnd(draft, ending, ended));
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

/** `sequence` is where a turn that the report opens would begin. */
export function reportState(draft: Draft, report: JsonObject, sequence: number): void {
  const reported = asString(report.state);
  const { turn, stopping, reported: previous } = draft.state;
  if (reported === undefined || stopping !== null) return;
  draft.set({ reported });
  if (reported === "running" || reported === "requires_action") {
    if (!turn) openTurn(draft, null, { sequence, actor: draft.context.actor });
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
    const later = promptsBehind.find(({ requestId }) => requestId === response.id);
    if (later) laterPromptAnswered(draft, later, ending);
  } else if (!ending) {
    if (!isRepeat || turn.workReported) return;
    draft.count("turnsStarted", -1);
    draft.moveBack("promptRepeated", turn.stateBefore === "done" ? "done" : "idle");
    release(draft, { stopReason: lastStopReason ?? "end_turn", result: asObject(response.result) }, sequence);
  } else if (!hasFailed(response) || !turn.workReported) endTurn(draft, ending);
  else if (ending.failure) {
    holdAfter(draft, ending);
    if (turn.prompt.callId === undefined) return;
    // The call fails now. The work that was reported goes on until the agent says that it is over.
    draft.effect({ type: "callFailed", callId: turn.prompt.callId, error: ending.failure });
    draft.setTurn({ prompt: { ...turn.prompt, callId: undefined } });
  }
}

/** A raw prompt sent during the turn was refused, joined that turn, or has had a turn of its own meanwhile. */
function laterPromptAnswered(draft: Draft, prompt: TurnOrigin, ending: Ending | undefined): void {
  draft.set({ promptsBehind: draft.state.promptsBehind.filter((other) => other !== prompt) });
  if (ending?.result) recordEnd(draft, ending, { number: recordStart(draft, prompt) });
}
