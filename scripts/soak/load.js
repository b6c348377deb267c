// What the runtime is busy with when it is killed.

const child = (random) => ({ child: { ownGroup: random.below(2) === 0, ignoreSignals: random.below(8) === 0 } });

const TURNS = [
  (random) => [{ flood: 100 + random.below(5000) }],
  (random) => [{ paced: { count: 5 + random.below(40), intervalMs: 2 } }],
  (random) => [{ say: "may I?" }, { permission: {} }, { huge: random.below(300_000) }],
  (random) => [child(random), { say: "started" }],
];

/** Runs turns on one agent until the runtime is gone. */
export async function keepBusy(host, { agentId, engine, earlierSessionId, random }) {
  await host.call("start", { agentId, launch: { engine } });
  const opening = { agentId, cwd: host.cwd };
  const { sessionId } = earlierSessionId
    ? await host.call("sessionResume", { ...opening, sessionId: earlierSessionId })
    : await host.call("sessionNew", opening);
  if (random.below(8) === 0) await host.prompt({ agentId, sessionId }, { ignoreSignals: true });
  for (;;) await host.prompt({ agentId, sessionId }, ...random.pick(TURNS)(random));
}
