// An editor in front of a real endpoint. It keeps to ACP, but does not wait for one answer before it asks again.
import assert from "node:assert/strict";
import { PassThrough, Writable } from "node:stream";
import { serveEditor } from "../../src/endpoint/endpoint.js";
import { selected } from "../support/frames.js";
import { signIn } from "./accounts.js";
import { ENGINES } from "./agent.js";
import { anyEngine, anyLaunch } from "./choices.js";
import { connect } from "./link.js";
import { promptText } from "./prompts.js";

export class Editor {
  /** By session that it has open: when it asked to open it, and whether it shows a turn. */
  sessions = new Map();
  /** By question. */
  dialogs = new Map();
  #requests = new Map();
  #closedAt = new Map();
  #input = new PassThrough();
  #leaving = new AbortController();
  #isGreeted = false;

  constructor(world) {
    const { random } = world;
    Object.assign(this, { world, random, name: world.uniqueId("editor") });
    this.engine = (random.chance(0.7) && world.witness.engineOf(world.anySessionId())) || anyEngine(random);
    this.version = ENGINES[this.engine].protocolVersion;
    this.#serve().catch((error) => world.faults.push(error));
  }

  onLink(link) {
    this.link = link;
  }

  async #serve() {
    const { world, engine } = this;
    const wait = { what: `${this.name}: the endpoint's end`, isDue: () => this.isGone || this.link.isCut };
    world.waits.add(wait);
    const write = (chunk, _, done) => {
      try {
        for (const line of String(chunk).split("\n")) if (line) this.#receive(line);
      } catch (error) {
        world.faults.push(error);
      }
      done();
    };
    const unattended = { refuseClientRequests: true, idleTimeoutSeconds: 10 };
    const launch = { ...anyLaunch(this.random), engine, cwd: "/", unattended, pinAccount: {} };
    const streams = { input: this.#input, output: new Writable({ write }), signal: this.#leaving.signal };
    world.tell(`${this.name} starts with ${JSON.stringify(launch)}`);
    const client = await connect(world, this, { reconnect: false }).catch(() => undefined);
    if (client) {
      // An endpoint that fails for another cause closes its client while the link is whole.
      let hasLostLink = false;
      client.on("link", () => (hasLostLink = this.link.isCut));
      this.#initialize();
      await serveEditor(client, { ...streams, launch, signInArgs: [], onAgentLog() {} }).catch((error) => {
        world.tell(`${this.name}: the endpoint failed: ${error.message}`, "endpoint failed");
        if (!hasLostLink) throw error;
      });
    }
    const owed = [...this.#requests.values()].filter(({ isOwed }) => isOwed).map(({ wait }) => wait.what);
    assert.deepEqual(this.isGone ? [] : owed, [], "the endpoint lost its daemon, and left requests unanswered");
    for (const request of this.#requests.values()) world.waits.delete(request.wait);
    world.waits.delete(wait);
    this.isGone = true;
  }

  #send(message) {
    this.world.trace(`${this.name} writes ${JSON.stringify(message)}`);
    this.#input.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #request(method, params, onResponse = () => {}, promptName = undefined) {
    const { world } = this;
    const id = world.uniqueId("request");
    const wait = { what: `${this.name}: ${id} ${method} ${JSON.stringify(params)}`, promptName };
    world.tell(wait.what);
    world.waits.add(wait);
    this.#requests.set(id, { wait, onResponse, sessionId: params.sessionId, isOwed: !this.link.isCut });
    this.#send({ id, method, params });
  }

  #receive(line) {
    const { world } = this;
    const { id, method, params, result, error } = JSON.parse(line);
    world.trace(`${this.name} reads ${line}`);
    if (method === "session/request_permission") this.#onQuestion(id, params);
    else if (method === "$/cancel_request") {
      for (const [question, dialog] of this.dialogs) if (dialog.id === params.requestId) this.dialogs.delete(question);
    } else if (method === "session/update") {
      const { sessionUpdate, state } = params.update;
      const session = this.sessions.get(params.sessionId);
      if (session && sessionUpdate === "state_update" && state !== "pondering") session.showsTurn = state !== "idle";
    } else if (!method) {
      const request = this.#requests.get(id);
      assert.ok(request, `${this.name} got a second response, or one to nothing: ${line}`);
      this.#requests.delete(id);
      world.waits.delete(request.wait);
      world.tell(`${request.wait.what} gave ${JSON.stringify(result ?? error)}`);
      const { what } = request.wait;
      assert.ok(!/ it belongs to /.test(error?.message), `${what} lost a race for the agent`);
      if (error?.message.startsWith("Authentication"))
        assert.equal(error.code, -32000, `${what} lost its error's code`);
      request.onResponse(result, error);
    }
  }

  #onQuestion(id, { sessionId, toolCall: { toolCallId: question } }) {
    this.world.tell(`${this.name} is asked ${question} in ${sessionId}`, "editor asked");
    assert.ok(!this.dialogs.has(question), `${this.name} has two dialogs for ${question}`);
    const answer = () => {
      this.world.tell(`${this.name} answers ${question} in ${sessionId}`);
      this.dialogs.delete(question);
      this.#send({ id, result: selected("allow_once") });
    };
    this.dialogs.set(question, { id, sessionId, answer });
  }

  #initialize() {
    this.#request("initialize", { protocolVersion: this.version }, (result) => {
      if (result) this.#isGreeted = true;
      else this.leave();
    });
  }

  act() {
    const { random } = this;
    if (!this.#isGreeted) return;
    const sessionId = random.pick([...this.sessions.keys()]);
    const ifOpen = (weight) => (sessionId ? weight : 0);
    random.weighted([
      [sessionId ? 1.5 : 6, () => this.#new()],
      [sessionId ? 4 : 12, () => this.#load()],
      [ifOpen(20), () => this.#prompt(sessionId)],
      [this.dialogs.size > 0 ? 20 : 0, () => random.pick([...this.dialogs.values()]).answer()],
      [ifOpen(5), () => this.#cancel(sessionId)],
      [this.#requests.size > 0 ? 2 : 0, () => this.#cancelRequest()],
      [ifOpen(1), () => this.#request("session/set_mode", { sessionId, modeId: "code" })],
      [ifOpen(1), () => this.#close(sessionId)],
      [1.5, () => this.#request(...Object.values(signIn(this.world)))],
      [0.5, () => this.#request("session/list", {})],
      [0.7, () => this.leave()],
    ])();
  }

  #new() {
    const openedAt = this.world.stepCount;
    this.#request("session/new", { cwd: "/", mcpServers: [] }, (result) => {
      if (result) this.sessions.set(result.sessionId, { openedAt });
      this.world.remember(result);
    });
  }

  #load() {
    const { world, random } = this;
    const own = world.sessionIds.filter((id) => world.witness.engineOf(id) === this.engine);
    const sessionId = random.pick(own.slice(-3)) ?? world.anySessionId();
    const openedAt = world.stepCount;
    const replay = this.version === 2 && random.chance(0.5) && { replayFrom: { type: "start" } };
    const method = this.version === 2 ? "session/resume" : "session/load";
    this.#request(method, { sessionId, cwd: "/", mcpServers: [], ...replay }, (result) => {
      if (result && !(this.#closedAt.get(sessionId) >= openedAt)) this.sessions.set(sessionId, { openedAt });
      else this.sessions.delete(sessionId);
    });
  }

  #close(sessionId) {
    this.sessions.delete(sessionId);
    this.#closedAt.set(sessionId, Infinity);
    this.#request("session/close", { sessionId }, () => this.#closedAt.set(sessionId, this.world.stepCount));
  }

  /** Whether the docs promise it the session's questions. Nothing is translated between ACP's versions. */
  isDueQuestions(sessionId) {
    const { witness } = this.world;
    const { openedAt } = this.sessions.get(sessionId) ?? {};
    if (openedAt === undefined || witness.deletedAt.get(sessionId) >= openedAt) return false;
    const isOtherVersion = ({ engine, at }) => at >= openedAt && ENGINES[engine]?.protocolVersion !== this.version;
    return !witness.owners.get(sessionId)?.some(isOtherVersion);
  }

  #prompt(sessionId) {
    const { world } = this;
    const { prompts } = world.witness;
    const name = world.uniqueId("prompt");
    const onResponse = (result, error) => {
      world.witness.count(`editor's prompt ${result ? (result.stopReason ?? "accepted") : "failed"}`);
      if (result?.stopReason === "end_turn") prompts.onCompleted(name);
      // An endpoint that has lost the daemon cannot know, nor take anything back.
      if (result?.stopReason || (error && !this.link.isCut)) prompts.onEnded(name, JSON.stringify(result ?? error));
    };
    this.#request("session/prompt", { sessionId, prompt: promptText(name) }, onResponse, name);
  }

  #cancel(sessionId) {
    this.world.tell(`${this.name} cancels ${sessionId}`);
    for (const request of this.#requests.values()) {
      if (request.sessionId === sessionId) request.wait.promptName = undefined;
    }
    this.#send({ method: "session/cancel", params: { sessionId } });
  }

  #cancelRequest() {
    const [requestId, { wait }] = this.random.pick([...this.#requests]);
    this.world.tell(`${wait.what} is cancelled`);
    wait.promptName = undefined;
    this.#send({ method: "$/cancel_request", params: { requestId } });
  }

  leave() {
    this.world.tell(`${this.name} leaves`);
    this.isGone = true;
    if (this.random.chance(0.5)) this.#input.end();
    else this.#leaving.abort();
  }
}
