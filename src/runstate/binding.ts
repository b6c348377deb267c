// A session comes onto an agent, and leaves it.
import { Acp, reopensSession } from "../protocol/acp.js";
import type { StopCause } from "../protocol/generated/types.js";
import type { Departure, Input } from "./input.js";
import { failCalls, isDelivery } from "./queue.js";
import { closeRequest } from "./requests.js";
import type { SessionState } from "./state.js";
import type { Transition } from "./transition.js";
import { endTurn, RUNTIME_RESTARTED } from "./turns.js";
import { stopClock } from "./usage.js";

type InputOf<Type> = Extract<Input, { type: Type }>;

export function bind(transition: Transition, input: InputOf<"bind">): void {
  const { state } = transition;
  const { agentId, cwd = state.cwd, parentSessionId = state.parentSessionId } = input;
  // An attempt to open it that fails must leave no mark.
  const engine = input.listed || !state.listed ? input.engine : state.engine;
  transition.set({ agentId, engine, cwd, parentSessionId, listed: state.listed || input.listed });
}

export function opened(transition: Transition, { engine, method, cwd, base }: InputOf<"opened">): void {
  const { state } = transition;
  const isDraft = method === Acp.newSession && state.metrics.turnsStarted === 0;
  transition.set({
    listed: true,
    engine,
    cwd: cwd ?? state.cwd,
    base: base ?? state.base,
    reusableDraft: isDraft || state.reusableDraft,
  });
  if (reopensSession(method) && state.interruption !== null) transition.become("idle");
}

export function beginStopping(transition: Transition, cause: StopCause): void {
  if (transition.state.stopping !== null) return;
  transition.set({ stopping: cause });
  if (transition.state.turn) transition.note("stopping", { cause });
}

/** Why a person should look at a turn that was cut short; `null` when somebody asked for that. */
function interruptionOf({ stopping, parentSessionId, turn }: SessionState, departure: Departure): string | null {
  if (parentSessionId !== null || departure.cause === "closed") return null;
  if (stopping === "shutdown" || turn?.cancelledFor.includes("quiesce")) return RUNTIME_RESTARTED;
  if (stopping !== null && stopping !== "fault") return null;
  return departure.cause === "exit" ? departure.description : RUNTIME_RESTARTED;
}

export function unbind(transition: Transition, { departure, error }: InputOf<"unbind">): void {
  const { requests, turn, steers } = transition.state;
  const interruption = interruptionOf(transition.state, departure);
  if (departure.cause === "restart") stopClock(transition, departure.lastActivityAt);
  for (const { sequence } of requests) closeRequest(transition, sequence, "abandoned");
  transition.set({ agentId: null, stopping: null, reported: null, promptsBehind: [], steers: [], activities: [] });
  // Another process may number its messages and tool calls from the start again.
  transition.set({ acceptedMessageIds: [], finishedToolCallIds: [] });
  if (turn) {
    endTurn(transition, { stopReason: "interrupted", failure: error });
    transition.become(interruption === null ? "idle" : "requires_action", interruption);
  }
  for (const { deliveryId = "" } of steers) {
    transition.effect({ type: "deliveryMoved", deliveryId, turnState: "ended", stopReason: "interrupted" });
  }
  failCalls(transition, error);
}

/** The new session of a handoff. It carries the old one's totals too, or a handoff would reset its budget. */
export function takeOver(transition: Transition, { from, hasHandoffContext }: InputOf<"takeOver">): void {
  const { cost, tokens, currency, activeMs } = from.totals;
  const { totals, title } = transition.state;
  transition.set({
    continues: from.sessionId,
    title: title || from.title,
    labels: from.labels,
    settings: from.settings,
    queue: from.queue.filter(isDelivery),
    paused: from.paused,
    hasHandoffContext,
    reusableDraft: !hasHandoffContext,
    totals: { ...totals, cost, costCarried: cost ?? 0, tokens, currency, activeMs },
  });
}

export function handOver(transition: Transition, { to, note }: InputOf<"handOver">): void {
  transition.set({ continuedBy: to, queue: [], hasHandoffContext: false, reusableDraft: false });
  transition.become("idle");
  transition.note("recovered", { mode: "handoff", note });
}
