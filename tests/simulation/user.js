// A program on the real client library, which uses it at random and notes what it is told.
import assert from "node:assert/strict";
import { RuntimeError } from "../../src/protocol/errors.js";
import { signIn } from "./accounts.js";
import { anyCancel, anyEngine, anyLaunch, anyRecovery, anySettings } from "./choices.js";
import { connect } from "./link.js";
import { promptText } from "./prompts.js";

const MAX_VIEWS = 3;
const [CONNECTION_LOST, CLOSED] = [-32001, -32800];

export class User {
  links = [];
  /** Its open session objects, each with the questions that its handler holds. */
  views = [];
  turns = [];
  /** Prompts that it gave up while the library could not yet withdraw them. */
  abandoned = new Set();
  #deliveries = [];

  constructor(world) {
    Object.assign(this, { world, random: world.random, name: world.uniqueId("user") });
    this.#do("connect", async () => {
      this.client = await connect(world, this, { reconnect: { maxDelayMs: 2000 } });
      this.watch = await this.client.watchRunStates();
    }).then(() => (this.isGone ||= !this.client));
  }

  onLink(link) {
    this.links.push(link);
  }

  /** Gives `undefined` for a refusal. Any other failure is a fault. */
  async #do(what, work, promptName) {
    const { world } = this;
    const wait = { what: `${this.name}: ${what}`, promptName };
    world.waits.add(wait);
    world.tell(wait.what);
    try {
      const result = await work(wait);
      world.tell(`${wait.what} gave ${JSON.stringify(result)}`);
      return result;
    } catch (error) {
      world.tell(`${wait.what} failed: ${error.message}`);
      if (!(error instanceof RuntimeError)) world.faults.push(error);
    } finally {
      world.waits.delete(wait);
    }
  }

  act() {
    const { random, world, client } = this;
    if (!client) return;
    const view = random.pick(this.views);
    const turn = random.pick(this.turns);
    const ifView = (weight) => (view ? weight : 0);
    const call = (method, ...args) =>
      this.#do(`${method} ${view.sessionId} ${JSON.stringify(args)}`, () => view.session[method](...args));
    const hasRoom = this.views.length < MAX_VIEWS;
    random.weighted([
      [hasRoom ? (view ? 2 : 10) : 0, () => this.#start()],
      [hasRoom ? (view ? 4 : 10) : 0, () => this.#open(world.anySessionId(), random.chance(0.5))],
      [ifView(20), () => this.#prompt(view)],
      [ifView(4), () => this.#deliver(view)],
      [this.dialogs.length > 0 ? 20 : 0, () => random.pick(this.dialogs).answer()],
      [turn ? 5 : 0, () => this.#abort(turn)],
      [ifView(3), () => this.#withdraw(view)],
      [ifView(3), () => call("cancel", anyCancel(random))],
      [ifView(4), () => call("stop")],
      [ifView(2), () => call("pause", random.chance(0.3))],
      [ifView(2), () => call("configure", anySettings(random))],
      [ifView(2), async () => world.remember(await call("recover", anyRecovery(random)))],
      [ifView(2), () => this.#signIn(view)],
      [ifView(2), () => this.#close(view, random.pick(["close", "release"]))],
      [0.3, () => this.leave()],
    ])();
  }

  get dialogs() {
    return this.views.flatMap(({ dialogs }) => [...dialogs.values()]);
  }

  #start() {
    const options = { engine: anyEngine(this.random), cwd: "/", launch: anyLaunch(this.random) };
    const what = `startSession ${JSON.stringify(options)}`;
    this.#view(what, false, (handlers) => this.client.startSession({ ...options, ...handlers }));
  }

  #open(sessionId, shared) {
    const what = `openSession ${sessionId}${shared ? " shared" : ""}`;
    this.#view(what, shared, (handlers) => this.client.openSession(sessionId, { shared, ...handlers }));
  }

  #view(what, shared, open) {
    const { world, random } = this;
    const view = { shared, openedAt: world.stepCount, dialogs: new Map(), asked: new Set(), passed: new Set() };
    const onPermission = ({ toolCall: { toolCallId: question }, signal }) =>
      new Promise((resolve) => {
        world.tell(`${this.name} is asked ${question} in ${view.sessionId}`, "handler asked");
        if (view.asked.has(question)) world.faults.push(new Error(`one handler was called twice for ${question}`));
        view.asked.add(question);
        const answer = () => {
          const choice = random.pick(["allow_once", "allow_once", "reject_once", null, undefined]);
          world.tell(`${this.name} answers ${question} in ${view.sessionId} with ${choice}`);
          if (choice === undefined) view.passed.add(question);
          view.dialogs.delete(question);
          resolve(choice);
        };
        view.dialogs.set(question, { answer });
        signal.addEventListener("abort", () => view.dialogs.delete(question));
      });
    const onError = (error) => {
      world.tell(`${this.name} in ${view.sessionId}: onError ${error.message}`);
      if (!(error instanceof RuntimeError)) world.faults.push(error);
      // The user has been told that an answer was refused.
      for (const question of view.asked) view.passed.add(question);
    };
    this.#do(what, async () => {
      const session = await open({ onPermission, onError });
      this.views.push(Object.assign(view, { session, sessionId: session.sessionId }));
      world.remember(session);
      return session.sessionId;
    });
  }

  /** Whether the docs promise this session object the session's questions. */
  isDueQuestions({ sessionId, shared, openedAt }) {
    const isOther = (owner) => owner !== "" && !this.links.some(({ ownerId }) => ownerId === owner);
    const { witness } = this.world;
    if (witness.deletedAt.get(sessionId) >= openedAt) return false;
    const owners = witness.owners.get(sessionId) ?? [];
    const wasTaken = owners.some(({ owner, at }) => at >= openedAt && isOther(owner));
    return shared || !(wasTaken || isOther(owners.at(-1)?.owner ?? ""));
  }

  #prompt(view) {
    const { world, random } = this;
    const { prompts } = world.witness;
    const name = world.uniqueId("prompt");
    const aborter = new AbortController();
    const options = { signal: aborter.signal, killAfterMs: random.pick([undefined, 500]) };
    const run = async (wait) => {
      const turn = view.session.prompt(promptText(name), options);
      const entry = { name, view, wait, aborter, deliveryId: turn.deliveryId };
      this.turns.push(entry);
      if (random.chance(0.3)) this.#do(`loop over ${name}`, () => this.#loop(turn), name);
      try {
        const result = await turn;
        world.witness.count(`turn ${result.lastSequence === null ? "withdrawn" : result.stopReason}`);
        if (result.stopReason === "end_turn") prompts.onCompleted(name);
        if (result.lastSequence === null && result.stopReason === "cancelled") prompts.onWithdrawn(name);
        else prompts.onEnded(name, result.stopReason);
        return result;
      } catch (error) {
        // These two come before the runtime has heard of it, as the docs say.
        const isEarly = error.source === "runtime" && (error.code === CONNECTION_LOST || error.code === CLOSED);
        if (isEarly) this.abandoned.add(name);
        else prompts.onEnded(name, error.message);
        throw error;
      } finally {
        this.turns = this.turns.filter((other) => other !== entry);
      }
    };
    this.#do(`${name} in ${view.sessionId}`, run, name);
  }

  async #loop(turn) {
    let last = -1;
    for await (const { sequence } of turn.frames()) {
      assert.ok(last === -1 || sequence === last + 1, "a turn's frames skip or repeat");
      last = sequence;
    }
  }

  #abort({ name, view, wait, aborter }) {
    this.world.tell(`${this.name} aborts ${name} in ${view.sessionId}`);
    wait.promptName = undefined;
    aborter.abort();
  }

  #deliver(view) {
    const { world } = this;
    const [name, mode] = [world.uniqueId("delivery"), this.random.pick(["followUp", "steer", "passive"])];
    world.deliveryTargets.set(name, view.sessionId);
    this.#deliveries.push({ name, view, deliveryId: name });
    this.#do(`deliver ${name} ${mode} in ${view.sessionId}`, async () => {
      const receipt = await view.session.deliver(promptText(name), { deliveryId: name, mode });
      world.witness.onReceipt(receipt);
      return receipt;
    });
  }

  #withdraw(view) {
    const own = [...this.turns, ...this.#deliveries.slice(-2)].filter((one) => one.view === view);
    const { name, deliveryId } = this.random.pick(own) ?? {};
    if (!name) return;
    this.#do(`withdraw ${name} in ${view.sessionId}`, async () => {
      const wasQueued = await view.session.withdraw(deliveryId);
      if (wasQueued) this.world.witness.prompts.onWithdrawn(name);
      return wasQueued;
    });
  }

  #signIn({ sessionId }) {
    const request = signIn(this.world);
    this.#do(`sign in for ${sessionId} ${JSON.stringify(request)}`, async () => {
      const agentId = await this.client.call("agentForSession", { sessionId });
      return agentId && this.client.call("acpRequest", { agentId, ...request });
    });
  }

  #close(view, method) {
    this.views = this.views.filter((other) => other !== view);
    for (const turn of this.turns) if (turn.view === view) turn.wait.promptName = undefined;
    this.#do(`${method} ${view.sessionId}`, () => view.session[method]());
  }

  leave() {
    this.isGone = true;
    for (const { wait } of this.turns) wait.promptName = undefined;
    this.#do("leave", () => this.client?.close());
  }
}
