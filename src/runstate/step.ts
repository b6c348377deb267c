// A session's turns, open requests, queue and limits, as one pure function. An input is applied by the module that
// owns it; then the rules that depend only on the resulting state get their say. `version` and `since` are worked out
// last, from the net change, so a state that lasts less than a step, such as `done` between two turns, is never seen.
import { beginStopping, bind, handOver, opened, takeOver, unbind } from "./binding.js";
import { enforceBudget } from "./budget.js";
import { cancelByHost, cancelForQuiesce, enforceKill } from "./cancel.js";
import { applyFrame } from "./frames.js";
import { releaseIdle } from "./idle-race.js";
import type { Context, Input, Outcome } from "./input.js";
import { advanceQueue, deliver, sendRawPrompt, withdraw } from "./queue.js";
import { cancelQuestions, closeRequest } from "./requests.js";
import type { SessionState } from "./state.js";
import { Transition } from "./transition.js";
import { reportState } from "./turns.js";
import { runClock } from "./usage.js";

export function step(state: SessionState, input: Input, context: Context): Outcome {
  const transition = new Transition(state, context);
  apply(transition, input);
  // Most frames are chunks that change nothing.
  if (transition.state === state && input.type === "frame") return transition;
  releaseIdle(transition);
  enforceBudget(transition);
  enforceKill(transition);
  advanceQueue(transition);
  runClock(transition);
  publish(transition, state);
  return transition;
}

type Handlers = { [Type in Input["type"]]: (transition: Transition, input: Extract<Input, { type: Type }>) => void };

const HANDLERS: Handlers = {
  frame: applyFrame,
  bind,
  opened,
  stopping: (transition, { cause }) => beginStopping(transition, cause),
  unbind,
  subagentReport(transition, { report, title, cwd }) {
    if (title !== undefined) transition.set({ title });
    if (cwd !== undefined) transition.set({ cwd });
    reportState(transition, report);
  },
  requestSuperseded: (transition, { sequence }) => closeRequest(transition, sequence, "withdrawn"),
  prompt: (transition, { callId }) =>
    transition.set({ queue: [...transition.state.queue, { id: callId, mode: "call" }] }),
  rawPrompt: sendRawPrompt,
  deliver,
  withdraw: (transition, { deliveryId }) => withdraw(transition, (item) => item.id === deliveryId),
  pause: (transition, { paused }) => transition.set({ paused }),
  cancel(transition, input) {
    if (input.queue === "pause") transition.set({ paused: true });
    if (input.queue === "clear") withdraw(transition, () => true);
    cancelByHost(transition, input);
  },
  cancelQuestions: (transition, { actor }) => cancelQuestions(transition, actor),
  quiesceDeadline: cancelForQuiesce,
  markRead(transition, { version }) {
    const { state } = transition;
    if (state.state === "done" && (version === undefined || version === state.version)) transition.become("idle");
  },
  dismiss(transition) {
    if (transition.state.interruption !== null) transition.become("idle");
  },
  setTitle: (transition, { title }) => transition.set({ title }),
  releaseExecution: (transition) => transition.set({ executionId: null, executionRole: null }),
  configure(transition, { labels = transition.state.labels, settings }) {
    transition.set({ labels, settings: { ...transition.state.settings, ...settings } });
  },
  recovered: (transition, { mode, note }) => transition.note("recovered", { mode, note }),
  takeOver,
  handOver,
  tick() {},
};

function apply(transition: Transition, input: Input): void {
  (HANDLERS[input.type] as (transition: Transition, input: Input) => void)(transition, input);
}

function publish(transition: Transition, before: SessionState): void {
  const { state, interruption, turnsEnded } = transition.state;
  if (state !== before.state) transition.set({ since: transition.context.now });
  if (state !== before.state || interruption !== before.interruption) transition.set({ version: before.version + 1 });
  if (turnsEnded !== before.turnsEnded) transition.set({ versionAtTurnEnd: transition.state.version });
}
