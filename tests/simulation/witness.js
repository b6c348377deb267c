// Sees all that hosts and agents are told, across restarts, and objects at once to what must never happen.
import assert from "node:assert/strict";
import { framesOf } from "../../src/protocol/span.js";
import { findSession } from "../../src/store/sessions.js";
import { LAST_GASP } from "./agent.js";
import { namesIn, Prompts } from "./prompts.js";

export class Witness {
  /** By session: the lines that hosts have seen, by sequence. */
  seen = new Map();
  rows = new Map();
  requests = [];
  /** Those of a session that was not on their agent. */
  strayQuestions = [];
  /** The change log, as far as a host has read it. */
  changes = [];
  /** Deliveries that a host has been told are stored. */
  accepted = new Set();
  prompts = new Prompts();
  /** By session: each owner and engine that it has had, and from which step. */
  owners = new Map();
  deletedAt = new Map();
  /** By id: the `deliver` calls that have no answer yet, as while their session wakes. */
  delivering = new Map();
  #firstSequences = new Map();
  /** How often each noteworthy thing happened, to show that the runs reach it. */
  tally = {};

  constructor(world) {
    this.world = world;
  }

  count(what) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Its frames are gone, and those that an agent still writes to it are in no session. */
  #onDeleted(sessionId) {
    this.world.tell(`${sessionId} is deleted`);
    this.world.sessionIds = this.world.sessionIds.filter((other) => other !== sessionId);
    this.#firstSequences.set(sessionId, this.firstSequenceOf(sessionId) + (this.seen.get(sessionId)?.length ?? 0));
    this.seen.delete(sessionId);
    this.deletedAt.set(sessionId, this.world.stepCount);
    this.world.accounts.forget(sessionId);
    this.world.budgets.forget(sessionId);
  }

  /** An id that comes back after a deletion goes on where it stopped. */
  firstSequenceOf(sessionId) {
    return this.#firstSequences.get(sessionId) ?? 0;
  }

  engineOf(sessionId) {
    return this.owners.get(sessionId)?.at(-1).engine;
  }

  /** Whatever `withdraw` answers, a delivery that came before it has begun or never will. */
  onCall(method, params, result) {
    const { sessionId, deliveryId } = params;
    if (method === "deleteSession" && !findSession(this.world.journal, sessionId)) this.#onDeleted(sessionId);
    const settled = (onResult, onEnd) =>
      Promise.resolve(result)
        .then(onResult, () => {})
        .then(onEnd);
    if (method === "deliver") {
      const call = { sessionId, name: namesIn(params.prompt)[0], wakes: !this.rows.get(sessionId)?.agentId };
      this.prompts.onRetried(call.name);
      this.delivering.set(deliveryId, call);
      const forget = () => this.delivering.get(deliveryId) === call && this.delivering.delete(deliveryId);
      settled(({ duplicate }) => call.wakes && !duplicate && this.count("wake"), forget);
    }
    const call = method === "withdraw" && this.delivering.get(deliveryId);
    if (!call || call.sessionId !== sessionId) return;
    if (call.wakes) this.count("withdrawn while waking");
    settled(() => (this.delivering.get(deliveryId) ?? call) === call && this.prompts.onTakenBack(call.name));
  }

  onReceipt({ deliveryId, stopReason, duplicate }) {
    // One that was withdrawn while its session woke was never stored, and may be sent again.
    if (stopReason !== "withdrawn" || duplicate) this.accepted.add(deliveryId);
  }

  onFrames(frames) {
    const { world } = this;
    for (const recorded of frames) {
      const { sessionId, frame, message, agentId, isSettled } = recorded;
      world.accounts.onFrame(recorded);
      if (message.method === "session/request_permission" && (sessionId === undefined || frame.aside)) {
        this.strayQuestions.push({ question: message.params.toolCall.toolCallId, agentId, id: message.id });
      }
      if (sessionId === undefined) continue;
      world.budgets.onFrame(sessionId, message);
      const { sequence, kind, direction } = frame;
      const lines = this.seen.get(sessionId) ?? this.seen.set(sessionId, []).get(sessionId);
      assert.equal(
        sequence,
        this.firstSequenceOf(sessionId) + lines.length,
        `live frames of ${sessionId} skip or repeat`,
      );
      lines.push(...framesOf(frame).map(({ line }) => line));
      if (frame.series) this.count("series");
      if (kind === "note") this.#onNote(sessionId, message);
      if (kind === "request" && direction === "in" && !isSettled)
        this.requests.push({ sessionId, agentId, id: message.id, sequence });
    }
  }

  #onNote(sessionId, { method, params }) {
    const { stopReason, mode, cause } = params;
    this.world.tell(`${sessionId} notes ${method} ${JSON.stringify(params)}`);
    this.count(`${method} ${stopReason ?? mode ?? ""}`.trim());
    if (cause) this.count(`${method} ${cause}`);
    assert.notEqual(stopReason, LAST_GASP, `a turn of ${sessionId} that a dead launcher cut short is no interruption`);
    const { continues } = (mode === "handoff" && findSession(this.world.journal, sessionId)?.state) || {};
    if (!continues) return;
    this.world.accounts.onHandedOff(continues, sessionId);
    this.world.budgets.forget(sessionId);
  }

  onRunState(row) {
    const before = this.rows.get(row.sessionId);
    this.rows.set(row.sessionId, row);
    const { sessionId, owner, agentId } = row;
    // A session takes an agent's engine only once that has opened it.
    const engine = findSession(this.world.journal, sessionId)?.state.engine;
    const isOtherEngine = engine !== undefined && engine !== this.owners.get(sessionId)?.at(-1).engine;
    if (before?.owner !== owner || before.agentId !== agentId || isOtherEngine) {
      this.world.tell(`${sessionId} is on agent ${agentId} (${engine}) of "${owner}"`);
      this.owners.set(sessionId, [...(this.owners.get(sessionId) ?? []), { owner, engine, at: this.world.stepCount }]);
    }
    if (!before) return;
    if (before.agentId !== agentId) this.world.accounts.onBound(sessionId, agentId);
    const hasChanged = before.state !== row.state || before.interruption !== row.interruption;
    assert.ok(row.version >= before.version + (hasChanged ? 1 : 0), `the version of ${row.sessionId} did not keep up`);
  }

  agentGot(process, message, line) {
    const { method, params } = message;
    if (method !== "session/prompt" && method !== "_session/steering") return;
    assert.ok(this.world.storedLines(params.sessionId).includes(line), "an agent got a prompt that is not on disk");
    this.world.accounts.onPromptSent(process, message);
    for (const name of namesIn(params.prompt)) {
      this.world.tell(`${process.name} gets ${name} in ${params.sessionId}`, method);
      this.prompts.onDelivered(name);
    }
    // Context that went with a prompt during a turn is given back if that turn is refused, and so may be told twice.
    const { promptsBehind } = findSession(this.world.journal, params.sessionId).state;
    if (!promptsBehind.some(({ requestId }) => requestId === message.id)) return;
    for (const name of namesIn(params.prompt.slice(0, -1))) this.prompts.onRefused(name);
  }

  onJournalError() {
    this.count("journalError");
  }
}
