// What an install means for the other commands, and what upgrades, removals and kills do to it.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { BIN, createSandbox, failureOf, IS_LINUX, steps, waitFor } from "../support/index.js";
import { agentScript, Registry } from "./registry.js";

async function withAcme(box) {
  const registry = await Registry.open(box);
  registry.publishBinary(agentScript("one"));
  return { registry, box: registry.box, first: await registry.add() };
}

/** Publishes a download that waits after its first bytes. */
function publishHeld(registry, build, fields) {
  const script = agentScript(build);
  const download = { finish: undefined };
  registry.publishBinary((response) => {
    response.write(script.slice(0, 5));
    download.finish = () => response.end(script.slice(5));
  }, fields);
  return download;
}

const json = async (box, ...args) => JSON.parse((await box.cli([...args, "--json"])).stdout);
const listed = async (box, name) => (await json(box, "engines")).find(({ engine }) => engine === name);

test("an installed agent is listed, checked and completed, until it is removed", async () => {
  const { registry, box, first } = await withAcme();
  const { command } = first;
  const offered = async (...words) => (await box.cli(["complete", "--", ...words, ""])).stdout.match(/^\w+/gm);
  expect(await listed(box, "acme")).toEqual({
    engine: "acme",
    source: "installed",
    version: "1.0.0",
    available: true,
    command,
  });
  expect((await box.cli(["engines", "list"])).stdout).toMatch(
    /^demo +built-in +- +yes .*^v1 +configured.*^acme +installed +1\.0\.0 +yes/ms,
  );
  expect(await json(box, "doctor")).toContainEqual({ check: "engine acme", status: "ok", detail: command });
  expect(await offered("run", "--engine")).toContain("acme");
  expect(await offered("engines", "remove")).toEqual(["acme"]);
  expect((await box.cli(["engines", "remove", "demo"])).stderr).toContain("this data directory has acme");

  expect(await json(box, "engines", "remove", "acme")).toEqual({ engine: "acme", isInUse: false });
  expect([await listed(box, "acme"), registry.stored("files")]).toEqual([undefined, []]);
});

test("it outranks a built-in engine, and a configured one outranks it", async () => {
  const registry = await Registry.open();
  const { box } = registry;
  for (const id of ["gemini", "v1"]) registry.publishBinary(agentScript("installed"), { id });
  box.engines.v1.env = { BUILD: "configured" };
  expect((await registry.add({ id: "gemini" })).stderr).toBe("");
  expect((await registry.add({ id: "v1" })).stderr).toContain("your configured engine v1 outranks");
  expect(await registry.variable("BUILD", { id: "gemini" })).toBe("installed");
  expect(await registry.variable("BUILD", { id: "v1" })).toBe("configured");
});

test("run takes an installed agent before the demo", async () => {
  const { box } = await withAcme();
  const env = { ACP_RUNTIME_ENGINES: "{}", PATH: box.home };
  const { stdout, stderr } = await box.cli(["run", steps({ sayEnv: "BUILD" })[0].text], { env });
  expect(stderr).toContain("using the engine acme");
  expect(stdout.trim()).toBe("one");
});

test("an installed Cline asks for approval, unless the registry says otherwise", async () => {
  const registry = await Registry.open();
  for (const [args, expected] of [
    [["--acp"], "--acp --auto-approve false\n"],
    [["--acp", "--auto-approve=true"], "--acp --auto-approve=true\n"],
  ]) {
    registry.publishBinary('#!/bin/sh\necho "$@"\n', { id: "cline", args });
    await registry.add({ id: "cline" });
    expect((await registry.box.cli(["acp", "cline", "--", "--acp-runtime-sign-in"])).stdout).toBe(expected);
  }
});

test("a misspelt subcommand is named, with the right ones", async () => {
  const { code, stderr } = await createSandbox().cli(["engines", "install", "acme"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/'install'.*list, add or remove/)]);
});

test("a running runtime sees an add and a removal, and its agent keeps the old files until it stops", async () => {
  const registry = await Registry.open();
  const { box } = registry;
  const host = await box.runtime();
  const start = (agentId) => host.call("start", { agentId, launch: { engine: "acme" } });
  const buildOf = async (agentId) =>
    (await host.call("acpRequest", { agentId, method: "_scripted/process" })).env.BUILD;
  expect(await failureOf(start("early"))).toMatchObject({ data: { reason: "unknown_engine" } });

  registry.publishBinary(agentScript("one"));
  const first = await registry.add();
  expect(await host.call("engines")).toContainEqual(expect.objectContaining({ engine: "acme", available: true }));
  await start("old");
  registry.publishBinary(agentScript("two"), { version: "2.0.0" });
  const second = await registry.add();
  await start("new");
  expect([await buildOf("old"), await buildOf("new"), second.previousVersion]).toEqual(["one", "two", "1.0.0"]);
  expect(await json(box, "engines", "remove", "acme")).toMatchObject({ isInUse: true });
  expect(await failureOf(start("late"))).toMatchObject({ data: { reason: "unknown_engine" } });
  expect([first, second].map(({ command }) => existsSync(command))).toEqual([true, true]);

  await host.call("stop", { agentId: "old" });
  await waitFor(() => registry.stored("files").length === 1);
  expect(existsSync(second.command)).toBe(true);
  await host.kill("SIGTERM");
  expect([registry.stored("files"), registry.stored("holds")]).toEqual([[], []]);
});

test("files that a killed runtime held go at the next add", async () => {
  const { registry, box } = await withAcme();
  const host = await box.runtime();
  await host.startSession("acme");
  await registry.add();
  expect(registry.stored("files")).toHaveLength(2);
  await host.kill();
  await registry.add();
  expect([registry.stored("files").length, registry.stored("holds")]).toEqual([1, []]);
});

test("a session of the daemon wakes on the upgraded agent, and an editor can sign in to it", async () => {
  const { registry, box } = await withAcme(createDaemonSandbox());
  const sessionId = (await box.cli(["run", "--detach", "--engine=acme", "hello"])).stdout.trim();
  expect(await box.cli(["wait", sessionId])).toMatchObject({ code: 0 });
  await (await box.daemonHost()).call("stopSession", { sessionId });
  registry.publishBinary(agentScript("two"));
  await registry.add();
  const { stdout } = await box.cli(["run", `--session=${sessionId}`, steps({ sayEnv: "BUILD" })[0].text]);
  expect(stdout.trim()).toBe("two");

  registry.publishBinary('#!/bin/sh\necho "$@"\n', { args: ["--acp"] });
  await registry.add();
  expect((await box.cli(["acp", "acme", "--", "--acp-runtime-sign-in", "login"])).stdout).toBe("--acp login\n");
});

test("an upgrade that fails, is interrupted or is killed keeps the old agent", async () => {
  const { registry, box } = await withAcme();
  registry.publishBinary(agentScript("two"), { sha256: "0".repeat(64) });
  await registry.refusal();
  for (const [signal, ending] of [
    ["SIGINT", { code: 130, isTidy: true }],
    ["SIGKILL", { code: null, isTidy: false }],
  ]) {
    const download = publishHeld(registry, "two");
    const child = box.spawn(registry.addArgs());
    await waitFor(() => download.finish);
    child.kill(signal);
    expect({ code: (await child.exited).code, isTidy: registry.stored("files").length === 1 }).toEqual(ending);
    expect(await registry.variable()).toBe("one");
  }

  registry.publishBinary(agentScript("three"));
  await registry.add();
  expect([await registry.variable(), registry.stored("files").length]).toEqual(["three", 1]);
});

const hasScript = IS_LINUX && spawnSync("script", ["--version"]).status === 0;

test.runIf(hasScript)("two at once take turns, and each shows its progress on a terminal", async () => {
  const registry = await Registry.open();
  const { box } = registry;
  function addOnTerminal() {
    const command = `exec "$NODE" "$BIN" ${registry.addArgs().join(" ")}`;
    const child = spawn("script", ["-qec", command, "/dev/null"], { env: box.env({ NODE: process.execPath, BIN }) });
    box.defer(() => child.kill());
    let screen = "";
    child.stdout.on("data", (text) => {
      screen += text;
    });
    return (text) => waitFor(() => screen.includes(text), `"${text}" on the terminal`);
  }
  const download = publishHeld(registry, "one");
  const firstShows = addOnTerminal();
  await firstShows("Downloading: 5 B");
  registry.publishBinary(agentScript("two"), { version: "2.0.0" });
  const secondShows = addOnTerminal();
  await secondShows("Waiting for another");
  download.finish();
  await firstShows("Installed acme 1.0.0.");
  await secondShows("Installed acme 2.0.0 in place of 1.0.0.");
  expect([await registry.variable(), registry.stored("files").length]).toEqual(["two", 1]);
});

test("a damaged install stops no other engine, and doctor says how to mend it", async () => {
  const { registry, box, first } = await withAcme();
  const mending = expect.objectContaining({ status: "problem", detail: expect.stringContaining("engines add acme") });
  rmSync(first.command);
  expect(await json(box, "doctor")).toContainEqual(mending);
  writeFileSync(join(box.data, "engines/installed/acme.json"), '{"folder": "../.."}');
  expect(await json(box, "doctor")).toContainEqual(mending);
  expect(await box.cli(["run", "--engine=v1", "hello"])).toMatchObject({ code: 0 });

  await registry.add();
  expect([await registry.variable(), registry.stored("files").length]).toEqual(["one", 1]);
});
