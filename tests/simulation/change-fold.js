// Reads the change log as a replica would, by the protocol's rules, and objects to any change that makes no sense.
import assert from "node:assert/strict";

const FOLDS = {
  sessionUpdated() {},
  read() {},
  stateChanged(session, { state, version, interruption, attention }) {
    assert.notDeepEqual({ state, version, interruption, attention }, session.runState, "a change that changes nothing");
    assert.ok(version >= session.runState.version, "the version went back");
    session.runState = { state, version, interruption, attention };
  },
  turnStarted(session, { turn, deliveryId }) {
    assert.equal(turn, ++session.turnsStarted);
    session.openTurns.set(turn, deliveryId);
  },
  turnEnded(session, { turn, deliveryId, sequence, usage }) {
    assert.equal(session.openTurns.get(turn), deliveryId, `turn ${turn} ended without its start`);
    session.openTurns.delete(turn);
    session.turnEnds.push(sequence);
    session.tokens += usage.tokens ?? 0;
  },
  requestOpened: (session, { sequence }) => session.requests.add(sequence),
  requestClosed: (session, { sequence }) => assert.ok(session.requests.delete(sequence), `${sequence} was not open`),
  delivery(session, { deliveryId, turnState }) {
    assert.notEqual(session.deliveries.get(deliveryId), "ended", `${deliveryId} moved after its end`);
    session.deliveries.set(deliveryId, turnState);
  },
};

const created = () => ({
  runState: { state: "idle", version: 0, interruption: null, attention: null },
  turnsStarted: 0,
  openTurns: new Map(),
  turnEnds: [],
  tokens: 0,
  requests: new Set(),
  deliveries: new Map(),
});

export function foldChanges(changes) {
  const sessions = new Map();
  for (const [index, change] of changes.entries()) {
    const { cursor, kind, sessionId } = change;
    assert.equal(cursor, index + 1, "the cursors are not dense");
    assert.equal(sessions.has(sessionId), kind !== "sessionCreated", `${kind} of ${sessionId} is out of place`);
    if (kind === "sessionCreated") sessions.set(sessionId, created());
    else if (kind === "sessionDeleted") sessions.delete(sessionId);
    else FOLDS[kind](sessions.get(sessionId), change);
  }
  return sessions;
}
