import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { assertInvariants } from "../../src/runstate/invariants.js";
import { newSession } from "../../src/runstate/state.js";
import { stateAfter, TRANSITIONS } from "../../src/runstate/transitions.js";

function diagram() {
  const arrows = new Map();
  for (const [event, moves] of Object.entries(TRANSITIONS)) {
    for (const [from, to] of Object.entries(moves).filter(([one, other]) => one !== other)) {
      arrows.set(`${from} --> ${to}`, [...(arrows.get(`${from} --> ${to}`) ?? []), event]);
    }
  }
  const lines = Array.from(arrows, ([arrow, events]) => `  ${arrow}: ${events.join(", ")}`);
  return ["stateDiagram-v2", "  [*] --> idle", ...lines.sort()].join("\n");
}

test("the diagram in the docs is the table", () => {
  const page = readFileSync(new URL("../../docs/architecture.md", import.meta.url), "utf8");
  expect(/```mermaid\n(.*?)\n```/s.exec(page)?.[1]).toBe(diagram());
});

test("an event in a state that the table does not allow is a bug", () => {
  expect(() => stateAfter("read", "running")).toThrow("read cannot happen in the state running");
});

test("a step may not break an invariant, and is not blamed for one that was broken before", () => {
  const sound = newSession("s", 0);
  const broken = { ...sound, state: "running" };
  expect(() => assertInvariants(sound, broken)).toThrow("a running session has a turn");
  expect(() => assertInvariants(broken, { ...broken, title: "t" })).not.toThrow();
});
