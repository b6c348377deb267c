import { randomUUID } from "node:crypto";
import { canReopenBy, options } from "./options.js";
import { peer, rpcError, toWireError } from "./peer.js";
import { Session } from "./session.js";
import { authenticate, offeredSignIns } from "./sign-in.js";
import { stepsOf, Turn } from "./turn.js";

const sessions = new Map();

function live(sessionId) {
  if (!sessions.has(sessionId)) throw rpcError(-32002, `session ${sessionId} is not open`);
  return sessions.get(sessionId);
}

function initialize({ protocolVersion, ...client }) {
  peer.version = Math.min(protocolVersion, Number(options.protocol));
  const info = { name: "scripted", version: "1.0.0" };
  const offered = (...ways) => Object.fromEntries(ways.filter(canReopenBy).map((way) => [way, {}]));
  const common = {
    protocolVersion: peer.version,
    ...offeredSignIns(client),
    ...(options.steering && { _meta: { steering: { supported: true } } }),
  };
  if (peer.version === 2) return { ...common, info, capabilities: { session: offered("fork") } };
  const sessionCapabilities = { ...offered("resume", "fork"), close: {} };
  return { ...common, agentInfo: info, agentCapabilities: { loadSession: canReopenBy("load"), sessionCapabilities } };
}

function create({ _meta }, history = []) {
  const session = new Session(_meta?.sessionId ?? randomUUID());
  session.remember(history);
  sessions.set(session.id, session);
  return { sessionId: session.id, ...session.settings() };
}

function storedHistory(way, sessionId) {
  if (!canReopenBy(way)) throw rpcError(-32601, `session/${way} is not offered`);
  return new Session(sessionId).history();
}

async function reopen(way, { sessionId, replayFrom }) {
  const history = storedHistory(way, sessionId);
  const session = sessions.get(sessionId) ?? new Session(sessionId);
  sessions.set(sessionId, session);
  if (way === "load" || replayFrom) for (const update of history) await session.update(update);
  await session.report("idle");
  return session.settings();
}

/** Stores the user's message, and on version 2 announces it. */
function accept(session, prompt) {
  const messageId = randomUUID();
  const message = { sessionUpdate: "user_message", messageId, content: prompt };
  const chunks = prompt.map((content) => ({ sessionUpdate: "user_message_chunk", messageId, content }));
  session.remember(peer.version === 2 ? [message] : chunks);
  if (peer.version === 2) session.update(message);
  return messageId;
}

async function work(session) {
  try {
    await session.report("running");
    return await session.turn.run();
  } finally {
    session.turn = null;
  }
}

function prompt({ sessionId, prompt: blocks }) {
  const session = live(sessionId);
  if (session.turn) throw rpcError(-32600, "prompted during a turn");
  session.turn = new Turn(session, stepsOf(blocks));
  const messageId = accept(session, blocks);
  if (peer.version === 1) return work(session);
  setImmediate(async () => {
    const ending = await work(session).catch((error) => ({ stopReason: "error", error: toWireError(error) }));
    await session.report("idle", ending);
  });
  return { messageId };
}

async function steer(params) {
  if (!options.steering) throw rpcError(-32601, "steering is not offered");
  const session = live(params.sessionId);
  if (!session.turn) {
    await prompt(params);
    return { outcome: "startedNewTurn" };
  }
  accept(session, params.prompt);
  // Runs beside the turn's own steps, which may be waiting at a gate.
  await new Turn(session, stepsOf(params.prompt)).run();
  return { outcome: "injected" };
}

function close({ sessionId }) {
  sessions.get(sessionId)?.turn?.cancel();
  sessions.delete(sessionId);
  return {};
}

export const METHODS = {
  initialize,
  authenticate,
  "auth/login": authenticate,
  "providers/set": () => ({}),
  "session/new": create,
  "session/load": (params) => reopen("load", params),
  "session/resume": (params) => reopen("resume", params),
  "session/fork": (params) => create(params, storedHistory("fork", params.sessionId)),
  "session/prompt": prompt,
  "_session/steering": steer,
  "session/cancel": ({ sessionId }) => sessions.get(sessionId)?.turn?.cancel(),
  "session/close": close,
  "session/delete"(params) {
    new Session(params.sessionId).forget();
    return close(params);
  },
  "session/set_mode"({ sessionId, modeId }) {
    live(sessionId).mode = modeId;
    return {};
  },
  "session/set_config_option"({ sessionId, value }) {
    live(sessionId).model = value;
    return { configOptions: live(sessionId).settings().configOptions };
  },
  "_scripted/echo": (params) => params,
  "_scripted/process": () => ({ pid: process.pid, cwd: process.cwd(), argv: process.argv.slice(2), env: process.env }),
  "_scripted/run": ({ sessionId, steps }) => new Turn(sessions.get(sessionId) ?? new Session(sessionId), steps).run(),
};
