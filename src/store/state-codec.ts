// The one place that turns a stored session state into today's, and back. Some stored keys have older names.
import type { Activity, SessionState, Turn } from "../runstate/state.js";

type StoredTurn = Omit<Turn, "attachedDeliveries"> & { riders: Turn["attachedDeliveries"] };
type StoredActivity = Omit<Activity, "isInSnapshot"> & { listed: boolean };

export type StoredState = Omit<SessionState, "queue" | "hasHandoffContext" | "turn" | "activities"> & {
  line: SessionState["queue"];
  hasPreamble: boolean;
  turn: StoredTurn | null;
  activities: StoredActivity[];
};

const encodeTurn = ({ attachedDeliveries, ...turn }: Turn): StoredTurn => ({ ...turn, riders: attachedDeliveries });
const decodeTurn = ({ riders, ...turn }: StoredTurn): Turn => ({ ...turn, attachedDeliveries: riders });

export const encodeState = ({ queue, hasHandoffContext, turn, activities, ...state }: SessionState): StoredState => ({
  ...state,
  line: queue,
  hasPreamble: hasHandoffContext,
  turn: turn && encodeTurn(turn),
  activities: activities.map(({ isInSnapshot, ...activity }) => ({ ...activity, listed: isInSnapshot })),
});

export const decodeState = ({ line, hasPreamble, turn, activities, ...state }: StoredState): SessionState => ({
  ...state,
  queue: line,
  hasHandoffContext: hasPreamble,
  turn: turn && decodeTurn(turn),
  activities: activities.map(({ listed, ...activity }) => ({ ...activity, isInSnapshot: listed })),
});
