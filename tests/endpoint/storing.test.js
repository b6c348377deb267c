// What the journal adds to an agent, and what happens when the agent or the daemon goes away.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { failureOf, waitFor, waitUntilGone } from "../support/index.js";
import { Editor } from "./editor.js";

test("the list holds this engine's prompted sessions, by real directory, until they are deleted", async () => {
  const box = createDaemonSandbox();
  const [editor, foreign] = [await Editor.open(box, 1), await Editor.open(box, 1, { engine: "v1" })];
  const cwd = box.mkdir("elsewhere");
  const [here, there, other] = [await editor.create(), await editor.create({ cwd }), await foreign.create()];
  await editor.create();
  await editor.turn(there);
  await foreign.turn(other);
  await editor.turn(here, { update: { sessionUpdate: "session_info_update", title: "A title" } });
  const list = async (params) => (await editor.call("session/list", params)).sessions;
  expect(await list({})).toMatchObject([{ sessionId: here, title: "A title", cwd: box.cwd }, { sessionId: there }]);
  expect(await list({ cwd: `${cwd}/` })).toMatchObject([{ sessionId: there }]);
  symlinkSync(cwd, join(box.dir, "link"));
  expect(await list({ cwd: join(box.dir, "link") })).toMatchObject([{ sessionId: there }]);
  await editor.call("session/delete", { sessionId: here });
  expect(await list({})).toMatchObject([{ sessionId: there }]);
  expect((await failureOf(editor.load(other))).message).toMatch(/belongs to the engine v1/);
});

test("an agent that can only resume gets its history from the journal; one that cannot says so", async () => {
  const box = createDaemonSandbox();
  box.engines.resumer = box.engine({ reopen: ["resume"] });
  const ids = {};
  for (const engine of ["resumer", "amnesiac"]) {
    const editor = await Editor.open(box, 1, { engine });
    ids[engine] = await editor.create();
    await editor.turn(ids[engine], { say: "one" });
  }
  await box.cli(["daemon", "stop"]);
  const resumer = await Editor.open(box, 1, { engine: "resumer" });
  await resumer.load(ids.resumer);
  expect(resumer.text).toBe("one");
  await resumer.turn(ids.resumer, { say: "two" });
  expect(resumer.text).toBe("one|two");
  const amnesiac = await Editor.open(box, 1, { engine: "amnesiac" });
  expect((await failureOf(amnesiac.load(ids.amnesiac))).message).toMatch(/can neither load nor resume/);
});

test("an agent left idle is stopped, unless its sessions would be lost", async () => {
  const box = createDaemonSandbox();
  const pids = [];
  for (const engine of ["amnesiac", "v1"]) {
    const editor = await Editor.open(box, 1, { engine, args: ["--idle-seconds", "0.2"] });
    await editor.turn(await editor.create());
    pids.push((await editor.call("_scripted/process")).pid);
    await editor.quit();
  }
  await waitUntilGone(pids[1]);
  const host = await box.daemonHost();
  await waitFor(async () => (await host.call("agents")).length < 2);
  expect(await host.call("agents")).toMatchObject([{ pid: pids[0], owner: "" }]);
});

test("a session goes from an editor to `run` and back, and each agent is told what its client offers", async () => {
  const box = createDaemonSandbox();
  const editor = new Editor(box, 1);
  const clientCapabilities = { terminal: true };
  await editor.call("initialize", { protocolVersion: 1, clientCapabilities });
  const sessionId = await editor.create();
  await editor.turn(sessionId, { say: "one" }, { exit: 1 });
  expect(await box.cli(["run", "--session", sessionId, "two"])).toMatchObject({ code: 0, stdout: "heard: two\n" });
  await editor.turn(sessionId, { say: "three" });
  expect(editor.text).toBe("one|heard: two|three");
  const offers = box.received("initialize").map(({ params }) => [params.protocolVersion, params.clientCapabilities]);
  expect(offers).toEqual([clientCapabilities, {}, clientCapabilities].map((offer) => [1, offer]));
});

describe.each([1, 2])("on version %i", (version) => {
  test("a crash fails the turn, and the next prompt goes on in the same session", async () => {
    const box = createDaemonSandbox();
    box.engines.loader = box.engine({ protocol: version, reopen: version === 1 ? ["load"] : ["resume"] });
    const editor = await Editor.open(box, version, { engine: "loader" });
    const sessionId = await editor.create();
    await editor.call("session/set_config_option", { sessionId, configId: "model", value: "large" });
    const { error } = await editor.turn(sessionId, { say: "one" }, { permission: { wait: false } }, { exit: 3 });
    expect(error).toMatchObject({ code: -32603, message: expect.stringContaining("exited") });
    await editor.got("$/cancel_request");
    expect(await editor.turn(sessionId, { saySettings: true })).toMatchObject({ stopReason: "end_turn" });
    expect(editor.text).toBe("one|ask large");
    expect(await editor.turn(await editor.create())).toMatchObject({ stopReason: "end_turn" });
  });

  test("when the daemon is killed, the turn fails and the endpoint exits", async () => {
    const box = createDaemonSandbox();
    const editor = await Editor.open(box, version);
    const turn = editor.turn(await editor.create(), { permission: {} });
    await editor.got("session/request_permission");
    process.kill((await box.daemon()).pid, "SIGKILL");
    expect((await turn).error).toMatchObject({ code: -32603, message: expect.stringContaining("daemon has stopped") });
    await editor.got("$/cancel_request");
    expect(await editor.child.exited).toMatchObject({ code: 1 });
  });
});
