// A version 2 prompt belongs to the work in progress when it is accepted, else to the next. An `idle` before that may
// close work that the agent began by itself while the prompt was on its way, so it is held until that is clear.
import { hasFailed } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { shortOutput } from "./output.js";
import type { Transition } from "./transition.js";
import { endingOfIdle, endTurn, noteEnd, reportState } from "./turns.js";

/** An agent takes up a held prompt as soon as it is idle. One that stays silent has done with it. */
const HOLD_MS = 1000;

/** The work that ended was a turn of its own, and the prompt's is still to come. */
function splitTurn(transition: Transition): void {
  const { turn, stopping } = transition.state;
  if (!turn?.heldIdle || stopping !== null) return;
  transition.count("turnsStarted");
  noteEnd(transition, endingOfIdle(transition, turn.heldIdle.report), shortOutput(turn.output));
  transition.setTurn({ heldIdle: null, stateBefore: "done", workReported: false, output: "", outputId: null });
  transition.become("running");
}

/** Ends the turn with the held `idle`, if it has been held long enough. */
export function releaseIdle(transition: Transition, now = transition.context.now): void {
  const { turn, stopping } = transition.state;
  if (!turn?.heldIdle || turn.heldIdle.until > now || stopping !== null) return;
  endTurn(transition, endingOfIdle(transition, turn.heldIdle.report));
}

/** The agent has answered it, or echoed its message. */
export function promptSeen(transition: Transition): void {
  splitTurn(transition);
  if (transition.state.turn?.isPromptSeen === false) transition.setTurn({ isPromptSeen: true });
}

export function followPromptResponse(transition: Transition, response: JsonObject): void {
  if (transition.state.turn?.prompt?.requestId !== response.id) return;
  const isAcceptance = !hasFailed(response) && asString(asObject(response.result).stopReason) === undefined;
  if (!isAcceptance) releaseIdle(transition, Number.POSITIVE_INFINITY);
  if (transition.state.turn?.prompt?.requestId === response.id) promptSeen(transition);
}

export function followState(transition: Transition, report: JsonObject): void {
  if (report.state === "running" || report.state === "requires_action") splitTurn(transition);
  const { state, context } = transition;
  const { turn } = state;
  const isUnseen = turn?.prompt && !turn.isPromptSeen && (context.abilities?.protocolVersion ?? 1) >= 2;
  const closesWork = report.state === "idle" && turn?.workReported;
  const wasCancelled = report.stopReason === "cancelled" || turn?.cancelledFor.length !== 0;
  if (!isUnseen || !closesWork || wasCancelled) reportState(transition, report);
  else if (!turn.heldIdle) {
    transition.set({ reported: "idle" });
    transition.setTurn({ heldIdle: { report, until: context.now + HOLD_MS } });
  }
}
