// A version 1 agent with what the scripted one lacks: a sign-in in memory, models, roots, an archive and titles.
// A prompt is answered with what the process knows. While `expired` is in its directory, the account "old" is refused.
// The files `refuses`, `hangs` and `late` each name a method: it fails, gets no answer, or tells its history afterwards.
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const sessions = new Map();
const answers = new Map();
const isNamedIn = (file, method) => existsSync(file) && readFileSync(file, "utf8") === method;
const known = { account: "none", provider: "none" };

function open(sessionId, { cwd, additionalDirectories: roots = [] }) {
  if (!existsSync(cwd)) throw { code: -32602, message: "no such directory" };
  sessions.set(sessionId, { cwd, roots, model: "small" });
  return { models: { currentModelId: "small", availableModels: [{ modelId: "small" }, { modelId: "large" }] } };
}

const sessionCapabilities = { close: {}, archive: {}, title: {}, additionalDirectories: {} };
const METHODS = {
  initialize({ protocolVersion }) {
    if (protocolVersion !== 1) throw { code: -32600, message: "only version 1" };
    return { protocolVersion, agentCapabilities: { loadSession: true, sessionCapabilities } };
  },
  async authenticate({ methodId, _meta }) {
    if (methodId === "code") {
      const params = { mode: "form", message: "The code?", requestId: 0, requestedSchema: { type: "object" } };
      send({ id: "code", method: "elicitation/create", params });
      await new Promise((resolve) => answers.set("code", resolve));
    }
    known.account = _meta?.account ?? methodId;
  },
  logout: () => void Object.assign(known, { account: "none" }),
  "providers/set": ({ providerId }) => void Object.assign(known, { provider: providerId }),
  "session/new"(params) {
    const sessionId = crypto.randomUUID();
    return { sessionId, ...open(sessionId, params) };
  },
  "session/load": (params) => open(params.sessionId, params),
  "session/set_model": ({ sessionId, modelId }) => void Object.assign(sessions.get(sessionId), { model: modelId }),
  "session/set_title": ({ title }) => ({ title: title.trim() }),
  "session/close": ({ sessionId }) => void sessions.delete(sessionId),
  "session/archive": ({ sessionId }) => void sessions.delete(sessionId),
  "session/unarchive"() {},
  "session/prompt"({ sessionId, prompt }) {
    if (!sessions.has(sessionId)) throw { code: -32002, message: "no such session" };
    if (prompt[0].text === "crash") process.exit(1);
    return { stopReason: "end_turn", _meta: { ...known, ...sessions.get(sessionId), pid: process.pid } };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (!method) return answers.get(id)?.();
  if (id === undefined || isNamedIn("hangs", method)) return;
  try {
    const isExpired = method.startsWith("session/") && known.account === "old" && existsSync("expired");
    if (isExpired) throw { code: -32000, message: "Authentication required" };
    if (isNamedIn("refuses", method)) throw { code: -32603, message: "no" };
    if (!METHODS[method]) throw { code: -32601, message: `no method ${method}` };
    send({ id, result: (await METHODS[method](params)) ?? {} });
    for (const sessionUpdate of isNamedIn("late", method) ? ["user_message_chunk", "agent_message_chunk"] : []) {
      const update = { sessionUpdate, content: { type: "text", text: "long ago" } };
      send({ method: "session/update", params: { sessionId: params.sessionId, update } });
    }
  } catch (error) {
    send({ id, error });
  }
});
