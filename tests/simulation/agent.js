// An agent process in memory. Each `act` does one thing, chosen at random among what real agents do and get wrong.
import { accountIn, SIGN_INS } from "./accounts.js";
import { namesIn } from "./prompts.js";

export const ENGINES = {
  v1: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
  v2: { protocolVersion: 2, capabilities: {} },
  steerable: { protocolVersion: 2, capabilities: {}, _meta: { steering: { supported: true } } },
  amnesiac: { protocolVersion: 1, agentCapabilities: {} },
};

/** How an agent ends a turn when the launcher above it has died. No turn may be recorded so. */
export const LAST_GASP = "last_gasp";

const TURN_FAILURES = [
  { code: -32603, message: "You've hit your limit", data: { errorKind: "rate_limit" } },
  { code: -32000, message: "Authentication required" },
];
const OPTIONS = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, kind }));

export class SimulatedAgent {
  env = {};
  ports = [];
  spawned = Promise.resolve(1);
  isGone = false;
  /** The sign-ins that it has accepted, in order. */
  accounts = [];
  /** By name: the prompts that it will never answer, since their session was closed. */
  swallowed = new Set();
  /** By request id: the questions that have had no answer. */
  questions = new Map();
  #unread = [];
  #output = "";
  #turns = new Map();
  #sessionIds = [];
  #requestCount = 0;
  #answered = new Set();
  #cost = 0;
  /** In the world's elapsed time. */
  #napsUntil = 0;

  constructor(world, engine, events) {
    Object.assign(this, { world, random: world.random, engine, handshake: ENGINES[engine], events });
    this.isV2 = this.handshake.protocolVersion === 2;
    this.name = world.uniqueId("process");
    if (this.random.chance(0.2)) this.#nap();
  }

  /** It has something to do that waits for nobody. */
  get isBusy() {
    if (this.isStopping || this.isDying || this.#unread.length > 0 || (this.#output && !this.isPaused)) return true;
    return [...this.#turns.values()].some(({ waitsFor }) => waitsFor === null);
  }

  write(text) {
    const message = JSON.parse(text);
    this.world.trace(`${this.name} gets ${text.trimEnd()}`);
    this.world.witness.agentGot(this, message, text.trimEnd());
    if (!message.method && this.#answered.has(message.id)) throw new Error(`request ${message.id} was answered twice`);
    if (!message.method) this.#answered.add(message.id);
    if (!message.method) this.questions.delete(message.id);
    this.#unread.push(message);
  }

  pause() {
    this.isPaused = true;
  }

  resume() {
    this.isPaused = false;
  }

  stop() {
    this.isStopping = true;
  }

  beginWork() {}

  async lookAtPorts() {}

  async measure() {
    return { cpu: 0, memMb: 0 };
  }

  act() {
    const { random, world } = this;
    const [sessionId, turn] = random.pick([...this.#turns]) ?? [];
    const mischief = world.isCalm ? 0 : 1;
    if (this.isDying) return random.chance(0.2) && this.#exit();
    if (!world.isCalm && this.#napsUntil > world.elapsedMs) return;
    random.weighted([
      [0.5 * mischief, () => this.#nap()],
      [this.#output && !this.isPaused ? 40 : 0, () => this.#flush(random.chance(0.7) ? Infinity : random.below(200))],
      [this.#unread.length > 0 ? 30 : 0, () => this.#read(this.#unread.shift())],
      [turn ? 25 : 0, () => this.#work(sessionId, turn)],
      [this.isStopping ? 20 : 0.25 * mischief, () => (this.isStopping ? this.#exit() : this.#die())],
      [this.#sessionIds.length > 0 ? 2 * mischief : 0, () => this.#stray(random.pick(this.#sessionIds))],
      [1, () => {}],
    ])();
  }

  #nap() {
    this.#napsUntil = this.world.elapsedMs + this.random.below(6000);
  }

  #flush(characters) {
    const piece = this.#output.slice(0, characters);
    this.#output = this.#output.slice(piece.length);
    this.events.onStdout(Buffer.from(piece));
  }

  /** Its launcher dies. The agent below is ended later, and may answer that. */
  #die() {
    this.world.tell(`${this.name} dies, with ${this.#sessionIds}`, "death");
    this.#flush(this.random.chance(0.8) ? Infinity : this.random.below(200));
    [this.isDying, this.#output] = [true, ""];
    this.events.onDeath();
    if (this.random.chance(0.5)) for (const [sessionId, turn] of this.#turns) this.#end(sessionId, turn, LAST_GASP);
  }

  #exit() {
    this.world.tell(`${this.name} exits, with ${this.#sessionIds}`);
    this.#flush(this.random.chance(0.8) ? Infinity : this.random.below(200));
    this.isGone = true;
    this.events.onExit({ code: this.isDying ? 1 : 0, signal: null });
  }

  #send(message) {
    this.world.trace(`${this.name} says ${JSON.stringify(message)}`);
    this.#output += `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
  }

  #update(sessionId, sessionUpdate, fields) {
    this.#send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });
  }

  #say(sessionId) {
    for (let left = this.random.pick([1, 1, 4]); left > 0; left--) {
      this.#update(sessionId, "agent_message_chunk", { content: { type: "text", text: `word${left} ` } });
    }
  }

  #report(sessionId, state, fields) {
    if (this.isV2) this.#update(sessionId, "state_update", { state, ...fields });
  }

  #read({ id, method, params }) {
    const { random, world } = this;
    const { sessionId } = params ?? {};
    const turn = this.#turns.get(sessionId);
    const reply = (result, meta) =>
      this.#send({ id, result: { ...result, _meta: { ...result._meta, ...meta, process: this.name } } });
    const fail = (code) => this.#send({ id, error: { code, message: "no" } });
    if (method === "session/prompt" || method === "_session/steering") world.accounts.onPromptRead(this, params);
    if (!method) for (const open of this.#turns.values()) open.waitsFor = open.waitsFor === id ? null : open.waitsFor;
    else if (method === "session/cancel")
      Object.assign(turn ?? {}, { isCancelled: world.isCalm || random.chance(0.9) });
    else if (id === undefined) return;
    else if (!world.isCalm && method !== "_session/steering" && random.chance(0.03))
      fail(random.pick([-32603, -32800]));
    else if (method === "initialize") reply(this.handshake);
    else if (SIGN_INS.includes(method)) reply({}, { signIn: this.accounts.push(accountIn(params)) - 1 });
    else if (method === "session/new") {
      const made = world.uniqueId("session");
      this.#sessionIds.push(made);
      if (random.chance(0.3)) this.#update(made, "session_info_update", { title: `early ${made}` });
      reply({ sessionId: made });
    } else if (method === "session/load" || method === "session/resume") {
      this.#sessionIds.push(sessionId);
      if (method === "session/load" || params.replayFrom) this.#say(sessionId);
      if (!turn) this.#report(sessionId, "idle");
      reply({});
    } else if (method === "session/prompt") this.#prompt(id, params, turn);
    else {
      if (method === "session/close" && turn) this.#abandon(sessionId, turn);
      reply({});
    }
  }

  #abandon(sessionId, turn) {
    if (this.random.chance(0.5)) return this.#end(sessionId, turn, "cancelled");
    this.#turns.delete(sessionId);
    for (const name of turn.names ?? []) this.swallowed.add(name);
  }

  #end(sessionId, turn, stopReason) {
    const end = { stopReason, usage: { totalTokens: 10 } };
    this.#turns.delete(sessionId);
    if (this.isV2) this.#report(sessionId, "idle", end);
    else this.#send({ id: turn.id, result: end });
  }

  #prompt(id, { sessionId, prompt }, running) {
    const accept = () => this.#send({ id, result: { messageId: this.world.uniqueId("message") } });
    if (running && !this.isV2) {
      for (const name of namesIn(prompt)) this.world.witness.prompts.onRefused(name);
      return this.#send({ id, error: { code: -32600, message: "busy" } });
    }
    if (!this.world.isCalm && this.random.chance(0.06)) {
      const error = this.random.pick(TURN_FAILURES);
      this.world.tell(`${this.name} fails a prompt of ${sessionId}: ${error.message}`, error.message);
      for (const name of namesIn(prompt.slice(0, -1))) this.world.witness.prompts.onRefused(name);
      return this.#send({ id, error });
    }
    const acceptsFirst = this.random.chance(0.5);
    if (this.isV2 && acceptsFirst) accept();
    this.#report(sessionId, "running");
    if (this.isV2 && !acceptsFirst) accept();
    if (!running) this.#turns.set(sessionId, { id, names: namesIn(prompt), waitsFor: null });
  }

  #work(sessionId, turn) {
    const { random } = this;
    const roll = random.fraction();
    if (turn.waitsFor !== null) {
      if (this.world.isPatient || !random.chance(0.03)) return;
      this.#send({ method: "$/cancel_request", params: { requestId: turn.waitsFor } });
      turn.waitsFor = null;
    } else if (turn.isCancelled || roll < 0.25) {
      this.#end(sessionId, turn, turn.isCancelled ? "cancelled" : "end_turn");
    } else if (roll < 0.45) {
      turn.waitsFor = this.#requestCount++;
      const toolCall = { toolCallId: this.world.uniqueId("question"), kind: random.pick(["read", "edit", "delete"]) };
      this.questions.set(turn.waitsFor, toolCall.toolCallId);
      this.#report(sessionId, "requires_action");
      this.#send({
        id: turn.waitsFor,
        method: "session/request_permission",
        params: { sessionId, toolCall, options: OPTIONS },
      });
    } else if (roll < 0.55) {
      this.#cost += 1;
      this.#update(sessionId, "usage_update", { used: 1, size: 9, cost: { amount: this.#cost, currency: "USD" } });
    } else {
      if (random.chance(0.5)) this.#report(sessionId, "running");
      this.#say(sessionId);
    }
  }

  #stray(sessionId) {
    const isIdle = !this.#turns.has(sessionId);
    this.random.pick([
      () => this.#say(sessionId),
      () => this.#say(this.random.pick([...this.world.sessionIds, "nobody's"])),
      () => this.#report(sessionId, isIdle ? "idle" : "pondering"),
      () => this.#send({ id: "never asked", result: { stopReason: "end_turn" } }),
      () => this.#send({ method: "_runtime/turnEnded", params: { sessionId, stopReason: "forged" } }),
      () => (this.#output += "Loading... "),
      () => {
        if (!isIdle || !this.isV2) return;
        this.#report(sessionId, "running");
        this.#turns.set(sessionId, { waitsFor: null });
      },
    ])();
  }
}
