// What hosts, users and editors choose alike.
import { ENGINES } from "./agent.js";

export const anyEngine = (random) => random.pick(Object.keys(ENGINES));

export const anyLaunch = (random) => ({
  ...(random.chance(0.25) && { idleTimeoutSeconds: 5 }),
  ...(random.chance(0.1) && { env: { API_KEY: "a secret of the launch" } }),
});

export const anyCancel = (random) => ({
  queue: random.pick(["keep", "pause", "clear"]),
  killAfterMs: random.pick([undefined, 500]),
});

export const anyRecovery = (random) => ({
  handoff: random.chance(0.5),
  launch: random.weighted([
    [6, undefined],
    [3, { engine: anyEngine(random) }],
    [1, {}],
  ]),
});

export const anySettings = (random) =>
  random.pick([
    { budget: { maxCost: random.below(6), maxTokens: 50 } },
    { budget: { maxSeconds: random.pick([3, 20]), maxSilenceSeconds: 3 } },
    { budget: {} },
    { permissions: { allow: [{ kind: "read" }], deny: [{ kind: "delete" }] } },
  ]);
