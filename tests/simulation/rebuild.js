// Works a session's state out from its frames alone, by the protocol's rules and without the reducer.
import assert from "node:assert/strict";

export function rebuild(frames) {
  const open = new Set();
  const state = {
    title: undefined,
    lastStopReason: null,
    turnsCompleted: 0,
    turnsEnded: 0,
    cost: null,
    isInTurn: false,
  };
  let [carried, reported] = [0, 0];
  for (const { sequence, direction, kind, line, replay, aside } of frames) {
    const { id, method, params = {} } = JSON.parse(line);
    const { update = {} } = params;
    if (aside) continue;
    if (kind === "request" && direction === "in") open.add(sequence);
    if (method === "_runtime/requestClosed" || method === "_runtime/permissionDecided") {
      assert.ok(open.delete(params.sequence), `request ${params.sequence} was closed twice`);
    }
    if (method === "session/prompt") {
      const isRaw = /^(raw|editor)/.test(id);
      assert.ok(isRaw || !state.isInTurn, `prompt ${id} went out before the last turn had ended`);
      state.isInTurn = true;
    }
    if (method === "_runtime/turnEnded") {
      assert.equal(kind, "note", "an agent forged a note");
      Object.assign(state, { lastStopReason: params.stopReason, isInTurn: false, turnsEnded: state.turnsEnded + 1 });
      if (params.stopReason !== "interrupted") state.turnsCompleted++;
    }
    if (update.sessionUpdate === "session_info_update") state.title = update.title;
    if (update.cost && !replay) {
      if (update.cost.amount < reported) carried += reported;
      reported = update.cost.amount;
      state.cost = carried + reported;
    }
  }
  return { ...state, pendingRequests: open.size };
}
