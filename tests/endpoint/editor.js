import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { acpViolation } from "../support/acp-schema.js";
import { chunksOf, failureOf, selected, steps, textPrompt, updatesOf, waitFor } from "../support/index.js";

/** An editor on `acp-runtime acp`. Every frame that it gets is kept in order, and checked against ACP's schema. */
export class Editor {
  seen = [];
  stderr = "";
  #methods = new Map();

  constructor(box, version, { engine = "v2", args = [], ...options } = {}) {
    Object.assign(this, { box, version, child: box.spawn(["acp", engine, ...args], options) });
    this.where = { cwd: box.cwd, mcpServers: [] };
    this.lines = createInterface({ input: this.child.stdout }).on("line", (line) => this.seen.push(JSON.parse(line)));
    this.child.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    onTestFinished(() => expect(this.violations).toEqual([]));
  }

  static async open(box, version, options) {
    const editor = new Editor(box, version, options);
    editor.handshake = await editor.call("initialize", editor.greeting);
    return editor;
  }

  get greeting() {
    return { protocolVersion: this.version, info: { name: "test", version: "1" } };
  }

  get violations() {
    return this.seen.flatMap((message) => acpViolation(this.version, message, this.#methods.get(message.id)) ?? []);
  }

  get text() {
    return chunksOf(this.seen).join("|");
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  request(method, params) {
    const id = this.#methods.size;
    this.#methods.set(id, method);
    this.send({ id, method, params });
    return id;
  }

  response(id) {
    return waitFor(() => this.seen.find((message) => message.id === id && !message.method), `response ${id}`);
  }

  async call(method, params) {
    const { result, error } = await this.response(this.request(method, params));
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  async create(extra) {
    return (await this.call("session/new", { ...this.where, ...extra })).sessionId;
  }

  load(sessionId) {
    return this.version === 2
      ? this.call("session/resume", { sessionId, ...this.where, replayFrom: { type: "start" } })
      : this.call("session/load", { sessionId, ...this.where });
  }

  begin(sessionId, ...list) {
    return this.request("session/prompt", { sessionId, prompt: steps(...list) });
  }

  /** How the turn ended: the response on version 1, and the closing state on version 2. */
  async turn(sessionId, ...list) {
    const from = this.seen.length;
    const { result, error } = await this.response(this.begin(sessionId, ...list));
    if (error || this.version === 1) return result ?? { error };
    return waitFor(() => updatesOf(this.seen.slice(from), "state_update").find(({ stopReason }) => stopReason));
  }

  got(method, index = 0) {
    return waitFor(() => this.seen.filter((message) => message.method === method)[index], method);
  }

  async approve(index) {
    this.send({ id: (await this.got("session/request_permission", index)).id, result: selected("allow_once") });
  }

  hears(text) {
    return waitFor(() => this.text.includes(text), text);
  }

  kill() {
    this.child.kill("SIGKILL");
    return this.child.exited;
  }

  quit() {
    this.child.stdin.end();
    return this.child.exited;
  }
}

/** An editor on the agent of keeper.js. */
export async function openOnKeeper(box, options) {
  box.engines.keeper = { command: process.execPath, args: [fileURLToPath(new URL("keeper.js", import.meta.url))] };
  const editor = await Editor.open(box, 1, { engine: "keeper", ...options });
  const ask = async (sessionId, text = "what do you know?") =>
    (await editor.call("session/prompt", { sessionId, prompt: textPrompt(text) }))._meta;
  return Object.assign(editor, {
    ask,
    crash: (sessionId) => failureOf(ask(sessionId, "crash")),
    signIn: (account, methodId = "gateway") => editor.call("authenticate", { methodId, _meta: { account } }),
  });
}
