// What hosts do, at random and with no regard for who owns what.
import { findSession } from "../../src/store/sessions.js";
import { selected, textPrompt } from "../support/frames.js";
import { ENGINES } from "./agent.js";

const AGENT_IDS = ["a", "b", "c"];

export function actAsHost(world) {
  const { random, witness } = world;
  const sessionId = random.pick(world.sessionIds.slice(-5)) ?? "none";
  const row = witness.rows.get(sessionId);
  const agentId = (random.chance(0.9) && row?.agentId) || random.pick(AGENT_IDS);
  const host = (random.chance(0.8) && world.hosts.find(({ id }) => id === row?.owner)) || random.pick(world.hosts);
  const call = (method, params) => world.call(host, method, { agentId, sessionId, ...params });
  const shared = random.chance(0.5);

  async function open() {
    const launch = { engine: random.pick(Object.keys(ENGINES)), ...(random.chance(0.2) && { idleTimeoutSeconds: 5 }) };
    const own = { agentId: random.pick(AGENT_IDS), cwd: "/" };
    call("start", { ...own, launch });
    const method = random.pick(["sessionNew", "sessionNew", "sessionLoad", "sessionResume"]);
    world.remember(await call(method, own));
  }

  async function deliver() {
    const deliveryId = (random.chance(0.15) && random.pick(world.deliveryIds)) || world.uniqueId("delivery");
    const mode = random.pick(["followUp", "followUp", "steer", "passive"]);
    // The text says which delivery this is, wherever it turns up.
    const to = world.deliveryTargets.get(deliveryId) ?? sessionId;
    world.deliveryTargets.set(deliveryId, to);
    const receipt = await call("deliver", {
      sessionId: to,
      deliveryId,
      mode,
      shared,
      prompt: textPrompt(`<${deliveryId}>`),
    });
    if (receipt) witness.accepted.add(deliveryId);
  }

  function rawPrompt() {
    const params = { sessionId, prompt: textPrompt("raw") };
    call("send", {
      line: JSON.stringify({ jsonrpc: "2.0", id: world.uniqueId("raw"), method: "session/prompt", params }),
    });
  }

  function answer() {
    const request = random.pick(witness.requests.slice(-3));
    if (request) call("acpRespond", { ...request, shared: true, result: selected("allow_once") });
  }

  async function readChanges() {
    const after = witness.changes.length;
    const page = await call("changes", { after, waitMs: random.pick([0, 2000]) });
    witness.changes.push(...page.changes.slice(witness.changes.length - after));
  }

  /** Only a session without deliveries, since each of those has to be accounted for in the end. */
  function remove() {
    const stored = findSession(world.journal, sessionId);
    const isTarget = [...world.deliveryTargets.values()].includes(sessionId);
    if (!stored || isTarget || stored.state.continues !== null) return;
    call("deleteSession");
    if (findSession(world.journal, sessionId)) return;
    world.sessionIds = world.sessionIds.filter((other) => other !== sessionId);
    witness.onDeleted(sessionId);
  }

  const settings = () =>
    random.pick([
      { budget: { maxCost: random.below(6), maxTokens: 50 } },
      { budget: { maxSeconds: 20, maxSilenceSeconds: 3 } },
      { budget: {} },
      { permissions: { allow: [{ kind: "read" }], deny: [{ kind: "delete" }] } },
    ]);

  const recover = async () => {
    const launch = random.chance(0.3) ? { engine: random.pick(Object.keys(ENGINES)) } : undefined;
    world.remember(await call("recover", { agentId: undefined, handoff: random.chance(0.5), launch }));
  };

  random.weighted([
    [world.sessionIds.length < 3 ? 30 : 4, open],
    [12, () => call("prompt", { prompt: textPrompt("go") })],
    [16, deliver],
    [3, rawPrompt],
    [14, answer],
    [
      4,
      () =>
        call("cancel", {
          shared,
          queue: random.pick(["keep", "pause", "clear"]),
          killAfterMs: random.pick([undefined, 500]),
        }),
    ],
    [4, () => call("attachSession")],
    [4, () => call("markRead", { version: random.pick([undefined, row?.version, 0]), viewer: "phone" })],
    [5, recover],
    [3, readChanges],
    [3, remove],
    [3, () => call("pause", { paused: random.chance(0.3) })],
    [2, () => call("withdraw", { deliveryId: random.pick(world.deliveryIds.slice(-4)) ?? "none" })],
    [2, () => call("configureSession", settings())],
    [1.5, () => call(random.pick(["stop", "stopSession"]))],
    [0.5, () => call("acpRequest", { method: "session/close", params: { sessionId } })],
    [1, () => world.reconnect(host)],
    [0.05, () => call("quiesce", { timeoutMs: 1000 })],
  ])();
}
