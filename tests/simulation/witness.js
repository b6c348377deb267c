// Sees all that hosts and agents are told, across restarts, and objects at once to what must never happen.
import assert from "node:assert/strict";
import { framesOf } from "../../src/protocol/span.js";

export class Witness {
  /** By session: the lines that hosts have seen, by sequence. */
  seen = new Map();
  rows = new Map();
  requests = [];
  /** The change log, as far as a host has read it. */
  changes = [];
  /** Deliveries that a host has been told are stored. */
  accepted = new Set();
  /** Deliveries that an agent has been sent. */
  delivered = new Set();
  /** How often each noteworthy thing happened, to show that the runs reach it. */
  tally = {};

  constructor(world) {
    this.world = world;
  }

  count(what) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Its frames are gone, and those that an agent still writes to it are in no session. */
  onDeleted(sessionId) {
    this.seen.delete(sessionId);
  }

  onFrames(frames) {
    for (const { sessionId, frame, message, agentId, isSettled } of frames) {
      if (sessionId === undefined) continue;
      const { sequence, kind, direction } = frame;
      const lines = this.seen.get(sessionId) ?? this.seen.set(sessionId, []).get(sessionId);
      assert.equal(sequence, lines.length, `live frames of ${sessionId} skip or repeat`);
      lines.push(...framesOf(frame).map(({ line }) => line));
      if (frame.series) this.count("series");
      if (kind === "note")
        this.count(`${message.method} ${message.params.stopReason ?? message.params.mode ?? ""}`.trim());
      if (kind === "request" && direction === "in" && !isSettled)
        this.requests.push({ agentId, id: message.id, sequence });
    }
  }

  onRunState(row) {
    const before = this.rows.get(row.sessionId);
    this.rows.set(row.sessionId, row);
    if (!before) return;
    const hasChanged = before.state !== row.state || before.interruption !== row.interruption;
    assert.ok(row.version >= before.version + (hasChanged ? 1 : 0), `the version of ${row.sessionId} did not keep up`);
  }

  agentGot({ method, params }, line) {
    if (method !== "session/prompt" && method !== "_session/steering") return;
    assert.ok(this.world.storedLines(params.sessionId).includes(line), "an agent got a prompt that is not on disk");
    for (const { text } of params.prompt) {
      const deliveryId = /^<(.*)>$/.exec(text)?.[1];
      if (deliveryId === undefined) continue;
      assert.ok(!this.delivered.has(deliveryId), `${deliveryId} went to an agent twice`);
      this.delivered.add(deliveryId);
      this.count(method);
    }
  }

  onJournalError() {
    this.count("journalError");
  }

  onRawAnswer() {}
  onStderr() {}
  onExit() {}

  followersOf() {
    return [];
  }
}
