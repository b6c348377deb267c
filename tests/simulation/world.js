// The real runtime and a real journal, among simulated agents, hosts, time and faults.
import assert from "node:assert/strict";
import { Journal } from "../../src/journal/journal.js";
import { RuntimeError } from "../../src/protocol/errors.js";
import { Runtime } from "../../src/runtime/runtime.js";
import { Random } from "../support/random.js";
import { SimulatedAgent } from "./agent.js";
import { SimulatedClock } from "./clock.js";
import { actAsHost } from "./hosts.js";
import { Witness } from "./witness.js";

const STRIDE = 50;
const MAX_CALM_STEPS = 30_000;

const letPromisesRun = () => new Promise((resolve) => process.nextTick(resolve));

export class World {
  witness = new Witness(this);
  sessionIds = [];
  deliveryTargets = new Map();
  /** Agents behave, and the disk has room. */
  isCalm = false;
  #idCount = 0;

  constructor(seed, directory) {
    this.random = new Random(seed);
    this.journal = Journal.openForWriting(directory, { noSync: true });
    const commit = this.journal.commit.bind(this.journal);
    // It fails at the end, as a full disk does, so that the whole transaction is rolled back.
    this.journal.commit = (work) =>
      commit((transaction) => {
        const result = work(transaction);
        if (this.isDiskFull) throw new Error("No space left on device");
        return result;
      });
    this.restart();
  }

  get deliveryIds() {
    return [...this.deliveryTargets.keys()];
  }

  uniqueId(kind) {
    return `${kind}-${++this.#idCount}`;
  }

  remember(result) {
    if (result && !this.sessionIds.includes(result.sessionId)) this.sessionIds.push(result.sessionId);
  }

  storedFrames(sessionId) {
    return [...this.journal.frames(this.journal.logNamed(sessionId))];
  }

  storedLines(sessionId) {
    return this.storedFrames(sessionId).map(({ line }) => line);
  }

  /** Without a `shutDown` before it, this is a crash: whatever was not committed is gone. */
  restart() {
    this.clock = new SimulatedClock((this.clock?.time ?? 1_000_000) + 1000);
    this.agents = [];
    this.unanswered = new Set();
    this.faults = [];
    this.hosts = [this.#connect(), this.#connect()];
    this.isDiskFull = false;
    const launcher = {
      launch: ({ engine }, events) => this.agents[this.agents.push(new SimulatedAgent(this, engine, events)) - 1],
      environmentFor: ({ env }) => ({ ...env }),
      close: async () => {},
    };
    const error = ({ err }) => err && this.faults.push(err);
    const log = { debug() {}, info() {}, warn() {}, error };
    this.runtime = new Runtime({ journal: this.journal, launcher, observer: this.witness, clock: this.clock, log });
  }

  #connect() {
    return { id: this.uniqueId("host"), isOpen: true };
  }

  reconnect(host) {
    host.isOpen = false;
    this.runtime.connectionEnded(host.id);
    this.hosts[this.hosts.indexOf(host)] = this.#connect();
  }

  /** Gives `undefined` for a refusal. Any other failure is a fault. */
  async call(connection, method, params) {
    const { unanswered, faults, runtime } = this;
    const request = { method, params };
    unanswered.add(request);
    try {
      return await runtime.call(method, params, { actor: connection.id, connection });
    } catch (error) {
      if (!(error instanceof RuntimeError)) faults.push(error);
      this.witness.count(`refused ${error.reason}`);
    } finally {
      unanswered.delete(request);
    }
  }

  async step() {
    const { random, clock } = this;
    const turmoil = this.isCalm ? 0 : 1;
    this.agents = this.agents.filter(({ isGone }) => !isGone);
    random.weighted([
      [this.agents.length > 0 ? 60 : 0, () => random.pick(this.agents).act()],
      [20, () => clock.turn()],
      [12 * turmoil, () => actAsHost(this)],
      [3, () => clock.advance(random.below(this.isCalm ? 300 : 1500))],
      [this.isDiskFull ? 3 : 0.15 * turmoil, () => (this.isDiskFull = !this.isDiskFull)],
    ])();
    await letPromisesRun();
    if (this.faults.length > 0) throw this.faults[0];
  }

  /** Runs, with no new work and no new faults, until `isDone`. */
  async calmlyUntil(what, isDone) {
    this.isCalm = true;
    for (let steps = 0; this.isDiskFull || this.runtime.outage || !isDone(); steps += STRIDE) {
      if (steps > MAX_CALM_STEPS) assert.fail(`stuck before ${what}: ${JSON.stringify([...this.unanswered])}`);
      for (let count = 0; count < STRIDE; count++) await this.step();
    }
    this.isCalm = false;
  }

  async shutDown() {
    let isCommitted;
    await this.calmlyUntil("the disk had room", () => true);
    this.runtime.shutDown().then((result) => (isCommitted = result));
    await this.calmlyUntil("every request had its response", () => isCommitted && this.unanswered.size === 0);
  }
}
