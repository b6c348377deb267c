// What the protocol asks of a list and of a load, which the endpoint answers in the agent's stead.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { failureOf, updatesOf, waitUntilGone } from "../support/index.js";
import { Editor, openOnKeeper } from "./editor.js";

async function prompted() {
  const box = createDaemonSandbox();
  const editor = await openOnKeeper(box);
  const sessionId = await editor.create();
  await editor.ask(sessionId);
  return { box, editor, sessionId, list: async (params = {}) => (await editor.call("session/list", params)).sessions };
}

test("the list follows renames and the archive, and an unarchived session loads again", async () => {
  const { editor, sessionId, list } = await prompted();
  await editor.call("session/set_title", { sessionId, title: " Tulips " });
  expect(await list()).toMatchObject([{ title: "Tulips", archived: false }]);
  expect(await list({ archived: "only" })).toEqual([]);
  await editor.call("session/archive", { sessionId });
  expect(await list()).toEqual([]);
  for (const archived of ["only", "include"]) expect(await list({ archived })).toMatchObject([{ archived: true }]);
  expect(await failureOf(list({ archived: "_some" }))).toMatchObject({ code: -32602 });
  await editor.call("session/unarchive", { sessionId });
  expect(await list()).toMatchObject([{ sessionId }]);
  await editor.load(sessionId);
  expect(await editor.ask(sessionId)).toMatchObject({ roots: [] });
});

test("a live load gives the models, and takes changed roots to the agent", async () => {
  const { box, editor, sessionId, list } = await prompted();
  await editor.call("session/set_model", { sessionId, modelId: "large" });
  const second = await openOnKeeper(box);
  expect(await second.load(sessionId)).toMatchObject({ models: { currentModelId: "large" } });
  const roots = [box.mkdir("library")];
  await second.call("session/load", { sessionId, ...second.where, additionalDirectories: roots });
  expect(await second.ask(sessionId)).toMatchObject({ roots });
  expect(await list()).toMatchObject([{ additionalDirectories: roots }]);
  await second.load(sessionId);
  expect(await editor.ask(sessionId)).toMatchObject({ roots: [] });
});

test("a live resume refuses what it cannot do, takes options, and marks only a replay as complete", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 2);
  const [sessionId, gate] = [await editor.create(), box.gate()];
  const turn = editor.turn(sessionId, gate.step, { saySettings: true });
  await gate.reached();
  const resume = (more) => editor.call("session/resume", { sessionId, ...editor.where, ...more });
  for (const more of [{ replayFrom: { type: "_later" } }, { replayFrom: 3 }, { additionalDirectories: [box.dir] }]) {
    expect(await failureOf(resume(more))).toMatchObject({ code: -32602 });
  }
  await resume({ configOptions: [{ configId: "model", type: "id", value: "large" }] });
  expect(updatesOf(editor.seen, "replay_complete")).toEqual([]);
  gate.open();
  await turn;
  expect(editor.text).toBe("ask large");
});

test("sessions follow their project when it moves", async () => {
  const { box, editor, sessionId, list } = await prompted();
  await editor.crash(sessionId);
  const cwd = `${box.cwd}-moved`;
  renameSync(box.cwd, cwd);
  box.defer(() => renameSync(cwd, box.cwd));
  expect(await list({ cwd })).toMatchObject([{ sessionId, cwd }]);
  expect(await editor.ask(await editor.create({ cwd }))).toMatchObject({ cwd });
  expect(await editor.ask(sessionId)).toMatchObject({ cwd });
});

test("an agent with only empty sessions ends with its editor", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1, { engine: "amnesiac" });
  await editor.create();
  const { pid } = await editor.call("_scripted/process");
  await editor.quit();
  await waitUntilGone(pid);
  expect(await box.daemon()).toMatchObject({ agents: 0 });
});
