import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { failureOf, textPrompt } from "../support/index.js";
import { Editor, openOnKeeper } from "./editor.js";

const stop = async (box, sessionId) => (await box.daemonHost()).call("stopSession", { sessionId });
const refuse = (box, method) => writeFileSync(join(box.cwd, "refuses"), method);

async function signedIn(account, options) {
  const box = createDaemonSandbox();
  const editor = await openOnKeeper(box, options);
  await editor.signIn(account);
  const sessionId = await editor.create();
  await editor.ask(sessionId);
  return { box, editor, sessionId, expire: () => writeFileSync(join(box.cwd, "expired"), "") };
}

test("a sign-in and a provider hold on every later process, until a logout on all of them", async () => {
  const { editor, sessionId } = await signedIn("company");
  await editor.call("providers/set", { providerId: "work", apiType: "openai", baseUrl: "http://127.0.0.1" });
  await editor.crash(sessionId);
  const revived = await editor.ask(sessionId);
  const freshId = await editor.create();
  const fresh = await editor.ask(freshId);
  expect([revived, fresh]).toMatchObject(Array(2).fill({ account: "company", provider: "work" }));
  expect(fresh.pid).not.toBe(revived.pid);
  await editor.call("logout", {});
  expect([await editor.ask(sessionId), await editor.ask(freshId)]).toMatchObject(Array(2).fill({ account: "none" }));
});

test("a logout after a crash is not undone by the recovery, which keeps the model", async () => {
  const { editor, sessionId } = await signedIn("company");
  await editor.call("session/set_model", { sessionId, modelId: "large" });
  await editor.crash(sessionId);
  await editor.call("logout", {});
  expect(await editor.ask(sessionId)).toMatchObject({ account: "none", model: "large" });
});

test("a sign-in that needed a person is not repeated", async () => {
  const { editor, sessionId } = await signedIn("company");
  const done = editor.signIn("personal", "code");
  editor.send({ id: (await editor.got("elicitation/create")).id, result: { action: "accept", content: {} } });
  await done;
  await editor.crash(sessionId);
  expect(await editor.ask(await editor.create())).toMatchObject({ account: "none" });
});

test("a recovery that wants a sign-in says so with -32000, and the next sign-in mends it", async () => {
  const { editor, sessionId, expire } = await signedIn("old");
  await editor.crash(sessionId);
  expire();
  expect(await failureOf(editor.ask(sessionId))).toMatchObject({ code: -32000 });
  await editor.signIn("new");
  expect(await editor.ask(sessionId)).toMatchObject({ account: "new" });
});

test("joining changes no other editor's account, but a sign-in that its agent asked for reaches it", async () => {
  const { box, editor, sessionId, expire } = await signedIn("old");
  const second = await openOnKeeper(box);
  await second.signIn("new");
  await second.load(sessionId);
  const { account, pid } = await second.ask(sessionId);
  expect([account, (await editor.ask(sessionId)).account]).toEqual(["old", "old"]);
  expire();
  expect(await failureOf(second.ask(sessionId))).toMatchObject({ code: -32000 });
  await second.signIn("new");
  expect(await second.ask(sessionId)).toMatchObject({ account: "new", pid });
});

test("an agent that an editor takes over whole gets its sign-in", async () => {
  const { box, editor, sessionId } = await signedIn("personal");
  await editor.quit();
  const second = await openOnKeeper(box);
  await second.signIn("company");
  await second.load(sessionId);
  expect(await second.ask(sessionId)).toMatchObject({ account: "company" });
});

test("a stored session is loaded under the sign-in and the model that it had", async () => {
  const { box, editor, sessionId } = await signedIn("company");
  await editor.call("session/set_model", { sessionId, modelId: "large" });
  await editor.quit();
  await stop(box, sessionId);
  const second = await openOnKeeper(box);
  await second.load(sessionId);
  expect(await second.ask(sessionId)).toMatchObject({ account: "company", model: "large" });
  expect(await second.ask(await second.create())).toMatchObject({ account: "none" });
  await second.call("logout", {});
  expect(await second.ask(sessionId)).toMatchObject({ account: "none" });
});

test("after the daemon's restart, a load asks for the sign-in that its session had", async () => {
  const { box, sessionId } = await signedIn("company");
  await box.cli(["daemon", "stop"]);
  const second = await openOnKeeper(box);
  expect(await failureOf(second.load(sessionId))).toMatchObject({ code: -32000 });
  await second.signIn("company");
  await second.load(sessionId);
  expect(await second.ask(sessionId)).toMatchObject({ account: "company" });
});

test("an editor with other variables neither loads nor prompts a stored session, unless it switches", async () => {
  const { box, editor, sessionId } = await signedIn("company", { env: { ACME_BASE_URL: "company" } });
  await editor.quit();
  await stop(box, sessionId);
  const second = await openOnKeeper(box);
  expect((await failureOf(second.load(sessionId))).message).toMatch(/ACME_BASE_URL.*--switch-account/);
  expect(await failureOf(second.ask(sessionId))).toMatchObject({ data: { reason: "launch_required" } });
  const third = await openOnKeeper(box, { args: ["--switch-account"] });
  await third.signIn("personal");
  await third.load(sessionId);
  expect(await third.ask(sessionId)).toMatchObject({ account: "personal" });
});

test("an editor that joined gets -32000 when the session's sign-in is refused at a wake", async () => {
  const { box, editor, sessionId } = await signedIn("company");
  await editor.quit();
  const second = await openOnKeeper(box);
  await second.load(sessionId);
  await second.crash(sessionId);
  refuse(box, "authenticate");
  expect(await failureOf(second.ask(sessionId))).toMatchObject({ code: -32000 });
});

test("a sign-in that is only a method's id blocks nothing when its repeat is refused", async () => {
  const box = createDaemonSandbox();
  const editor = await openOnKeeper(box);
  await editor.call("authenticate", { methodId: "stored" });
  const sessionId = await editor.create();
  await editor.ask(sessionId);
  await editor.crash(sessionId);
  refuse(box, "authenticate");
  expect([await editor.ask(sessionId), await editor.ask(await editor.create())]).toMatchObject([{}, {}]);
});

test("a logout fails if it cannot reach an open session", async () => {
  const { box, sessionId } = await signedIn("company");
  const second = await openOnKeeper(box);
  await second.load(sessionId);
  expect((await failureOf(second.call("logout", {}))).message).toContain(sessionId);
});

test("an app's session on other variables is refused to an editor, and after a restart its queue is held", async () => {
  const box = createDaemonSandbox();
  const editor = await Editor.open(box, 1, { engine: "v1" });
  const host = await box.daemonHost();
  const { sessionId, agentId } = await host.startSession("v1", { launch: { env: { ACME_BASE_URL: "company" } } });
  await host.prompt({ sessionId, agentId }, { say: "a" });
  await host.call("pause", { sessionId, paused: true });
  await host.call("deliver", { sessionId, prompt: textPrompt("for the company") });
  await host.call("stop", { agentId });
  expect((await failureOf(editor.load(sessionId))).message).toContain("ACME_BASE_URL");
  await box.cli(["daemon", "stop"]);
  await (await Editor.open(box, 1, { engine: "v1" })).load(sessionId);
  expect((await (await box.daemonHost()).call("queue", { sessionId })).heldBecause).toBe("sign_in");
});
