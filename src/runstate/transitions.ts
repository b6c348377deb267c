// Every way in which a session's run state moves.
//
// A session is `running` while a turn is open and nothing waits for a person, and `requires_action` while something
// does: a question in the turn, or a turn that was cut short. A turn that ends by itself leaves `done`, which means
// unread. A turn that ends while it waits for a person leaves `idle`, because that person has just been looking.
//
// The other files decide which event has happened; only this table decides where an event leads. The diagram in
// docs/architecture.md is drawn from it.
import type { State } from "../protocol/generated/types.js";

type Moves = Partial<Record<State, State>>;

const fromAny = (to: State): Moves => ({ idle: to, running: to, requires_action: to, done: to });

/** For each event, the state that it leads to from each state in which it can happen. */
export const TRANSITIONS = {
  /** A prompt goes out, or the agent reports work. */
  workBegan: fromAny("running"),
  /** The agent reports that it waits, or one that reports no states asks a question. */
  waitBegan: fromAny("requires_action"),
  /** The turn ends, or the agent reports `idle` outside one. */
  workEnded: { running: "done", done: "done", requires_action: "idle", idle: "idle" },
  /** A subagent's result is for its parent, so it is never unread. */
  subagentEnded: fromAny("idle"),
  /** The agent or the runtime ends in a turn, unasked. */
  interrupted: { running: "requires_action", requires_action: "requires_action" },
  /** A host, or the budget, stops the agent or closes the session in a turn. */
  stopped: { running: "idle", requires_action: "idle" },
  /** The interrupted session is reopened or stopped. */
  dismissed: { requires_action: "idle" },
  read: { done: "idle" },
  handedOff: fromAny("idle"),
} as const satisfies Record<string, Moves>;

/** These events take back an earlier one, and so return from the listed states to the one before it. */
export const REVERSALS = {
  /** The last question closes, of an agent that reports no states. */
  waitEnded: ["requires_action"],
  /** The agent accepts the prompt as one that it has had already, so there is no turn. */
  promptRepeated: ["running", "requires_action"],
} as const satisfies Record<string, State[]>;

export type StateEvent = keyof typeof TRANSITIONS;
export type Reversal = keyof typeof REVERSALS;

const impossible = (event: string, from: State): Error => new Error(`${event} cannot happen in the state ${from}`);

export function stateAfter(event: StateEvent, from: State): State {
  const to = (TRANSITIONS[event] as Moves)[from];
  if (!to) throw impossible(event, from);
  return to;
}

export function checkReversal(event: Reversal, from: State): void {
  if (!(REVERSALS[event] as readonly State[]).includes(from)) throw impossible(event, from);
}
