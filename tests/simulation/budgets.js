// Holds the time that budgets count against the time that has really passed, whatever the date has done.
import assert from "node:assert/strict";
import { findSession } from "../../src/store/sessions.js";

const SLACK_MS = 2;

export class Budgets {
  /** By session: its active time at the last look, and when that was. */
  #looks = new Map();
  /** By session: when its last frame was committed. */
  #heardAt = new Map();

  constructor(world) {
    this.world = world;
  }

  onFrame(sessionId, { method, params }) {
    const { elapsedMs } = this.world;
    this.#heardAt.set(sessionId, elapsedMs);
    if (method !== "_runtime/budgetExceeded" || !params.limit.endsWith("Seconds")) return;
    this.world.witness.count(params.limit);
    assert.ok(params.used * 1000 <= elapsedMs + SLACK_MS, `${sessionId} passed ${params.limit} on time that never was`);
  }

  onRestart() {
    this.#looks.clear();
  }

  /** After a crash, the time of a turn that it cut short is worked out from dates. */
  checkStored(sessionId, activeSeconds) {
    const { elapsedMs } = this.world;
    assert.ok(activeSeconds * 1000 <= elapsedMs + SLACK_MS, `${sessionId} was active for longer than the world is old`);
  }

  /** Call it when the timers that are due have run. */
  check() {
    const { world } = this;
    for (const { sessionId, agentId } of [...world.witness.rows.values()]) {
      const detail = agentId !== null && world.read("getSession", { sessionId });
      // In an outage, reads see an old state and agents are not heard.
      if (world.runtime.outage !== undefined) return this.#looks.clear();
      if (!detail) continue;
      this.#checkActiveTime(sessionId, detail.usage.activeSeconds * 1000);
      this.#checkEnforced(sessionId, detail.usage.activeSeconds);
    }
  }

  #checkActiveTime(sessionId, activeMs) {
    const { elapsedMs } = this.world;
    const last = this.#looks.get(sessionId) ?? { activeMs: 0, elapsedMs: 0 };
    const [added, passed] = [activeMs - last.activeMs, elapsedMs - last.elapsedMs];
    const isPossible = added >= -SLACK_MS && added <= passed + SLACK_MS;
    assert.ok(isPossible, `the active time of ${sessionId} moved by ${added} ms in ${passed} ms`);
    this.#looks.set(sessionId, { activeMs, elapsedMs });
  }

  #checkEnforced(sessionId, activeSeconds) {
    const { world } = this;
    const { state, turn, stopping, requests, settings } = findSession(world.journal, sessionId).state;
    if (state !== "running" || turn?.cancelledFor.length !== 0 || stopping || requests.length > 0) return;
    if (world.agents.some(({ isDying }) => isDying)) return;
    const { maxSeconds = Infinity, maxSilenceSeconds = Infinity } = settings.budget;
    const silentMs = world.elapsedMs - Math.max(this.#heardAt.get(sessionId), world.diskFullAt);
    assert.ok(activeSeconds * 1000 <= maxSeconds * 1000 + SLACK_MS, `${sessionId} runs on past its maxSeconds`);
    assert.ok(silentMs <= maxSilenceSeconds * 1000 + SLACK_MS, `${sessionId} runs on past its maxSilenceSeconds`);
  }

  forget(sessionId) {
    this.#looks.delete(sessionId);
  }
}
