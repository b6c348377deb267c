// A version 2 prompt belongs to the work in progress when it is accepted, else to the next. An `idle` before that may
// close work that the agent began by itself while the prompt was on its way, so it is held until that is clear.
import { hasFailed } from "../protocol/acp.js";
import { AGENT_ACTOR } from "../protocol/frame.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import type { Draft } from "./draft.js";
import { shortOutput } from "./output.js";
import { recordEnd, recordStart } from "./turn-records.js";
import { endingOfIdle, endTurn, reportState } from "./turns.js";

/** An agent takes up a held prompt as soon as it is idle. One that stays silent has done with it. */
const HOLD_MS = 1000;

/** The work that ended was a turn of its own, and the prompt's is still to come. */
function splitTurn(draft: Draft): void {
  const { turn, stopping } = draft.state;
  if (!turn?.heldIdle || stopping !== null) return;
  const number = recordStart(draft, { sequence: turn.heldIdle.sequence, actor: AGENT_ACTOR });
  recordEnd(draft, endingOfIdle(draft, turn.heldIdle.report), { number, output: shortOutput(turn.output) });
  draft.setTurn({ heldIdle: null, stateBefore: "done", workReported: false, output: "", outputId: null });
  draft.move("workBegan");
}

/** Ends the turn with the held `idle`, if it has been held long enough. */
export function releaseIdle(draft: Draft, now = draft.context.monotonic): void {
  const { turn, stopping } = draft.state;
  if (!turn?.heldIdle || turn.heldIdle.until > now || stopping !== null) return;
  endTurn(draft, endingOfIdle(draft, turn.heldIdle.report));
}

/** The agent has answered the turn's prompt, or echoed that prompt's message. */
export function promptSeen(draft: Draft): void {
  splitTurn(draft);
  if (draft.state.turn?.isPromptSeen === false) draft.setTurn({ isPromptSeen: true });
}

export function followPromptResponse(draft: Draft, response: JsonObject): void {
  if (draft.state.turn?.prompt?.requestId !== response.id) return;
  const isAcceptance = !hasFailed(response) && asString(asObject(response.result).stopReason) === undefined;
  if (!isAcceptance) releaseIdle(draft, Number.POSITIVE_INFINITY);
  if (draft.state.turn?.prompt?.requestId === response.id) promptSeen(draft);
}

export function followState(draft: Draft, report: JsonObject): void {
  if (report.state === "running" || report.state === "requires_action") splitTurn(draft);
  const { state, context } = draft;
  const { turn } = state;
  const isUnseen = turn?.prompt && !turn.isPromptSeen && (context.abilities?.protocolVersion ?? 1) >= 2;
  const closesWork = report.state === "idle" && turn?.workReported;
  const wasCancelled = report.stopReason === "cancelled" || turn?.cancelledFor.length !== 0;
  if (!isUnseen || !closesWork || wasCancelled) reportState(draft, report, context.nextSequence - 1);
  else if (!turn.heldIdle) {
    draft.set({ reported: "idle" });
    draft.setTurn({ heldIdle: { report, sequence: context.nextSequence - 1, until: context.monotonic + HOLD_MS } });
  }
}
