import { isQuestion } from "../protocol/acp.js";
import type { JsonObject, TurnUsage } from "../protocol/generated/types.js";
import { asNumber, asObject, asString } from "../protocol/json.js";
import type { Draft } from "./draft.js";
import type { SessionState, Totals } from "./state.js";

const COST_DECIMALS = 10;

function setTotals(draft: Draft, changes: Partial<Totals>): void {
  draft.set({ totals: { ...draft.state.totals, ...changes } });
}

const asAmount = (value: unknown): number | undefined => ((asNumber(value) ?? -1) >= 0 ? (value as number) : undefined);

export function followUsage(draft: Draft, update: JsonObject): void {
  const { totals } = draft.state;
  setTotals(draft, {
    contextUsed: asAmount(update.used) ?? totals.contextUsed,
    contextSize: asAmount(update.size) ?? totals.contextSize,
  });
  const { amount, currency } = asObject(update.cost);
  const costReported = asAmount(amount);
  if (costReported === undefined) return;
  // The figure is cumulative, so a lower one means that the agent's counter began again.
  const costCarried = totals.costCarried + (costReported < totals.costReported ? totals.costReported : 0);
  const cost = costCarried + costReported;
  setTotals(draft, { cost, costCarried, costReported, currency: asString(currency) ?? totals.currency });
}

/** Agents report tokens for each turn, at its end. */
function tokensIn(usage: unknown): number | null {
  const { totalTokens, inputTokens, outputTokens } = asObject(usage);
  const parts = [inputTokens, outputTokens].flatMap((part) => asAmount(part) ?? []);
  return asAmount(totalTokens) ?? (parts.length > 0 ? parts.reduce((sum, part) => sum + part) : null);
}

/** Closes a turn's account. Cost that is reported between two turns goes to the later, so that the turns add up. */
export function settleUsage(draft: Draft, reported: unknown): TurnUsage {
  const { totals, settledTotals } = draft.state;
  const { cost, currency } = totals;
  const tokens = tokensIn(reported);
  const activeMs = activeMsAt(totals, draft.context.now);
  if (tokens !== null) setTotals(draft, { tokens: (totals.tokens ?? 0) + tokens });
  draft.set({ settledTotals: { cost, activeMs } });
  // Subtracting binary fractions leaves noise, such as 0.19999999999999998.
  const added = cost === null ? null : Number(Math.max(0, cost - (settledTotals.cost ?? 0)).toFixed(COST_DECIMALS));
  return { tokens, cost: added, currency, activeSeconds: Math.max(0, activeMs - settledTotals.activeMs) / 1000 };
}

export const waitsForPerson = ({ state, requests }: SessionState): boolean =>
  state === "requires_action" || requests.some(({ method }) => isQuestion(method));

export const activeMsAt = ({ activeMs, activeSince }: Totals, now: number): number =>
  activeMs + (activeSince === null ? 0 : Math.max(0, now - activeSince));

export function stopClock(draft: Draft, at: number): void {
  setTotals(draft, { activeMs: activeMsAt(draft.state.totals, at), activeSince: null });
}

/** The clock runs during a turn, but not while it waits for a person. */
export function runClock(draft: Draft): void {
  const { state, context } = draft;
  const runs = state.turn !== null && !waitsForPerson(state);
  if (runs && state.totals.activeSince === null) setTotals(draft, { activeSince: context.now });
  if (!runs && state.totals.activeSince !== null) stopClock(draft, context.now);
}
