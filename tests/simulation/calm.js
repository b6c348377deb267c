// Once nothing new happens, everybody must have an answer, or wait for a cause that the docs name.
import assert from "node:assert/strict";
import { findSession } from "../../src/store/sessions.js";
import { selected } from "../support/frames.js";
import { namesIn } from "./prompts.js";

/** Together longer than every deadline of the runtime, the library and the endpoint. */
const PAUSES_MS = [20, 100, 500, 1000, 1000, 2000, 2000, 5000, 5000, 10_000, 15_000, 30_000, 60_000, 120_000];
const MAX_ROUNDS = 2000;

const statesOf = ({ witness, journal }) =>
  [...witness.rows.keys()].flatMap((sessionId) => findSession(journal, sessionId)?.state ?? []);

function openQuestions(world) {
  const unanswered = world.agents.flatMap(({ questions }) => [...questions.values()]);
  const strays = world.witness.strayQuestions.filter(({ question }) => unanswered.includes(question));
  const inSessions = statesOf(world).flatMap(({ sessionId, agentId, requests }) => {
    const frames = requests.length > 0 ? world.storedFrames(sessionId) : [];
    return requests.map(({ id, sequence }) => {
      const question = JSON.parse(frames.find((frame) => frame.sequence === sequence).line).params.toolCall.toolCallId;
      return { question, sessionId, agentId, id, sequence };
    });
  });
  return [...inSessions, ...strays];
}

/** Each open question is in front of everybody who is due it, and no closed one is. */
function* faultsOfQuestions({ users, editors }, open) {
  const listeners = [
    ...users.flatMap((user) =>
      user.views.map((view) => ({
        name: user.name,
        dialogs: view.dialogs,
        isDue: ({ sessionId, question }) =>
          sessionId === view.sessionId && !view.passed.has(question) && user.isDueQuestions(view),
      })),
    ),
    ...editors.map((editor) => ({ ...editor, isDue: ({ sessionId }) => editor.isDueQuestions(sessionId) })),
  ];
  for (const { name, dialogs, isDue } of listeners) {
    for (const { question, sessionId } of open.filter(isDue)) {
      if (!dialogs.has(question)) yield `${question} of ${sessionId} is open, and not in front of ${name}`;
    }
    for (const [question, { sessionId }] of dialogs) {
      const isShown = sessionId === undefined || isDue({ sessionId });
      if (isShown && !open.some((one) => one.question === question)) yield `${name} still shows the closed ${question}`;
    }
  }
}

/** By name: each queued prompt, and whether the docs let its caller wait. */
function queuedPrompts(world) {
  const queued = new Map();
  for (const { sessionId, queue, agentId } of statesOf(world)) {
    const { items = [], paused, heldBecause } = (queue.length > 0 && world.read("queue", { sessionId })) || {};
    const isHeld = heldBecause === "usage_limit" || heldBecause === "sign_in";
    const mayWait = !world.isQuiescing && (isHeld || (paused && agentId !== null && heldBecause !== "budget"));
    const why = JSON.stringify({ sessionId, agentId, paused, heldBecause, isQuiescing: world.isQuiescing });
    for (const { prompt } of items) queued.set(namesIn(prompt)[0], { mayWait, why });
  }
  return queued;
}

function* faultsOfWaits(world) {
  const queued = queuedPrompts(world);
  for (const { what, promptName, isDue } of world.waits) {
    const { mayWait, why } = queued.get(promptName) ?? {};
    if (mayWait) world.witness.count("waits with cause");
    if (mayWait || isDue?.() === false) continue;
    // The endpoint passes on what the agent answers, and this one never will.
    const isSwallowed = ({ swallowed }) =>
      what.startsWith("editor") && [...swallowed].some((one) => what.includes(`<${one}>`));
    if (!world.agents.some(isSwallowed)) yield `no answer to ${what}${why ? `, queued in ${why}` : ""}`;
  }
  for (const { method, params } of world.unanswered) {
    const mayWait = method === "prompt" && findSession(world.journal, params.sessionId)?.state.paused;
    if (!mayWait) yield `no answer to the call ${method} ${JSON.stringify(params)}`;
  }
  for (const { name, abandoned } of world.users) {
    for (const one of abandoned) if (queued.has(one)) yield `${name} gave up ${one}, which is still queued`;
  }
}

function* faultsOfViews(world) {
  for (const editor of world.editors) {
    for (const [sessionId, { showsTurn }] of editor.sessions) {
      if (!showsTurn || !editor.isDueQuestions(sessionId)) continue;
      const { turn, state } = findSession(world.journal, sessionId).state;
      if (!turn) yield `${editor.name} shows a turn in ${sessionId}, which is ${state} and has none`;
    }
  }
  const brief = (rows) =>
    Array.from(rows, ({ sessionId, state, agentId, attention }) =>
      [sessionId, state, agentId, attention].join(),
    ).sort();
  const truth = brief(world.read("runStates")).join(" ");
  for (const { name, watch } of world.users) {
    const seen = watch && brief(watch.sessions.values()).join(" ");
    if (watch && seen !== truth) yield `the watch of ${name} has ${seen}, not ${truth}`;
  }
}

/** Lets whoever holds the question answer it, and else a host. */
function answer(world, { question, agentId, id, sequence }) {
  const views = world.users.flatMap((user) => user.views);
  const dialog = world.random.pick([...views, ...world.editors].flatMap(({ dialogs }) => dialogs.get(question) ?? []));
  if (dialog) return world.outside(() => dialog.answer());
  const params = { agentId, id, sequence, shared: true, result: selected("allow_once") };
  return world.inside(() => world.call(world.hosts[0], "acpRespond", params));
}

export async function checkNobodyWaits(world) {
  world.tell("the world is calm");
  world.isCalm = world.isPatient = true;
  for (let round = 0, pauses = 0; ; round++) {
    assert.ok(round < MAX_ROUNDS, "the world never comes to rest");
    await world.runUntilStill();
    const open = openQuestions(world);
    let faults = [...faultsOfQuestions(world, open)];
    if (faults.length === 0 && open.length > 0) {
      for (const question of open) await answer(world, question);
      pauses = 0;
      continue;
    }
    if (faults.length === 0) faults = [...faultsOfWaits(world), ...faultsOfViews(world)];
    if (faults.length === 0) break;
    if (pauses === PAUSES_MS.length) assert.fail(faults[0]);
    await world.advance(PAUSES_MS[pauses++]);
  }
  world.isCalm = world.isPatient = false;
}
