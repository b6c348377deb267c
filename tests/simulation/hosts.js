// What hosts do, at random and with no regard for who owns what.
import { findSession } from "../../src/store/sessions.js";
import { selected, textPrompt } from "../support/frames.js";
import { signIn } from "./accounts.js";
import { ENGINES } from "./agent.js";
import { anyCancel, anyEngine, anyLaunch, anyRecovery, anySettings } from "./choices.js";
import { promptText } from "./prompts.js";

const AGENT_IDS = ["a", "b", "c"];

export function actAsHost(world) {
  const { random, witness } = world;
  const sessionId = world.anySessionId();
  const row = witness.rows.get(sessionId);
  const agentId = (random.chance(0.9) && row?.agentId) || random.pick(AGENT_IDS);
  const host = (random.chance(0.8) && world.hosts.find(({ id }) => id === row?.owner)) || random.pick(world.hosts);
  const call = (method, params) => world.call(host, method, { agentId, sessionId, ...params });
  const shared = random.chance(0.5);

  async function open() {
    const launch = { engine: anyEngine(random), ...anyLaunch(random) };
    const own = { agentId: random.pick(AGENT_IDS), cwd: "/" };
    call("start", { ...own, launch });
    if (random.chance(0.3)) {
      call("initialize", own);
      call("acpRequest", { ...own, ...signIn(world) });
    }
    const method = random.pick(["sessionNew", "sessionNew", "sessionLoad", "sessionResume"]);
    world.remember(await call(method, own));
  }

  /** A key may be sent again at any time, after a crash too. Its prompt must still run only once. */
  async function create() {
    const key = (random.chance(0.5) && random.pick(world.creationKeys.slice(-3))) || world.uniqueId("created");
    world.creationKeys.push(key);
    const engine = Object.keys(ENGINES)[key.charCodeAt(key.length - 1) % 4];
    const made = await world.call(host, "createSession", { key, engine, cwd: "/", prompt: promptText(key) });
    if (!made) return;
    if (made.duplicate) witness.count("created again");
    world.remember(made);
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
      prompt: promptText(deliveryId),
    });
    if (receipt) witness.onReceipt(receipt);
  }

  async function prompt() {
    const name = world.uniqueId("prompt");
    const result = await call("prompt", { prompt: promptText(name) });
    if (result?.stopReason === "end_turn") witness.prompts.onCompleted(name);
    witness.prompts.onEnded(name, result?.stopReason ?? "failed");
  }

  function rawPrompt() {
    const params = { sessionId, prompt: textPrompt("raw") };
    call("send", {
      line: JSON.stringify({ jsonrpc: "2.0", id: world.uniqueId("raw"), method: "session/prompt", params }),
    });
  }

  function answer() {
    const request = random.pick(witness.requests.slice(-3));
    if (request && shared) call("answer", { ...request, optionId: "allow_once" });
    else if (request) call("acpRespond", { ...request, shared: true, result: selected("allow_once") });
  }

  async function readChanges() {
    const after = witness.changes.length;
    const page = await call("changes", { after, waitMs: random.pick([0, 2000]) });
    witness.changes.push(...page.changes.slice(witness.changes.length - after));
  }

  /** Only a session without deliveries or a key, since each of those has to be accounted for in the end. */
  function remove() {
    const stored = findSession(world.journal, sessionId);
    const isTarget = [...world.deliveryTargets.values()].includes(sessionId);
    if (!stored || isTarget || stored.state.continues !== null || stored.state.creationKey !== null) return;
    call("deleteSession");
  }

  const recover = async () => world.remember(await call("recover", { agentId: undefined, ...anyRecovery(random) }));

  random.weighted([
    [world.sessionIds.length < 3 ? 30 : 4, open],
    [2, create],
    [12, prompt],
    [16, deliver],
    [3, rawPrompt],
    [14, answer],
    [4, () => call("cancel", { shared, ...anyCancel(random), ...(random.chance(0.5) && { agentId: undefined }) })],
    [2, () => call("acpRequest", signIn(world))],
    [4, () => call("attachSession")],
    [4, () => call("markRead", { version: random.pick([undefined, row?.version, 0]), viewer: "phone" })],
    [5, recover],
    [3, readChanges],
    [3, remove],
    [3, () => call("pause", { paused: random.chance(0.3), shared })],
    [2, () => call("withdraw", { deliveryId: random.pick(world.deliveryIds.slice(-4)) ?? "none" })],
    [2, () => call("configureSession", anySettings(random))],
    [1.5, () => call(random.pick(["stop", "stopSession"]), { shared })],
    [0.5, () => call("acpRequest", { method: "session/close", params: { sessionId } })],
    [1, () => world.reconnect(host)],
    [0.15, () => call("quiesce", { timeoutMs: 1000 })],
  ])();
}
