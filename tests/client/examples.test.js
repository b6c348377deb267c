import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { BIN, createSandbox, failureOf, parseLines, steps, waitFor } from "../support/index.js";

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
const hasPython = spawnSync("python3", ["--version"]).status === 0;

test("minimal.js runs a turn in ten lines", async () => {
  const { code, stdout } = await createSandbox().cli([], { program: example("minimal.js") });
  expect([code, stdout]).toEqual([0, expect.stringContaining("The directory has 1 entry.")]);
  expect(readFileSync(example("minimal.js"), "utf8").trim().split("\n").length).toBeLessThanOrEqual(10);
});

test("two-windows.js moves a session between two windows", async () => {
  const { code, stdout } = await createSandbox().cli([], { program: example("two-windows.js") });
  expect([code, stdout]).toEqual([0, expect.stringContaining("sidebar: running")]);
  expect(stdout.split("\n").filter((line) => /^(left|right)/.test(line))).toEqual([
    "left: asked for permission, chose allow_once",
    "left: The directory has 1 entry.",
    "left: this session is now in another window",
    "right: asked for permission, chose reject_once",
    "right: Then I will not look.",
  ]);
});

test.each(["session/new", "session/prompt"])("desktop.ts signs in at %s, picks a model and chats", async (signIn) => {
  const box = createSandbox();
  box.engines.locked = box.engine({ signIn });
  const program = join(box.dir, "desktop.mjs");
  await build({ entryPoints: [example("desktop.ts")], outfile: program });
  box.installPackage();
  const host = box.spawn(["locked"], { program });
  let screen = "";
  host.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  async function answer(question, line) {
    await waitFor(() => screen.includes(question) && screen.endsWith("> "), question);
    screen = "";
    host.stdin.write(`${line}\n`);
  }

  if (signIn === "session/prompt") await answer("> ", "hello \u001b[2J");
  await answer("2. Log in", "2");
  if (signIn === "session/new") await answer("> ", "hello \u001b[2J");
  await answer("agent: heard: hello [2J", "/model");
  await answer("The model is small", "2");
  await answer("> ", steps({ permission: { title: "Delete it" } }, { saySettings: true })[0].text);
  await answer("Allow Delete it?", "4");
  await waitFor(() => screen.includes("agent: permission: reject_onceask large"));
  host.stdin.end();
  expect(await host.exited).toEqual({ code: 0, signal: null });
  expect(readFileSync(example("desktop.ts"), "utf8").trim().split("\n").length).toBeLessThan(80);
});

test.skipIf(!hasPython)("host.py runs a turn (needs python3)", async () => {
  const box = createSandbox();
  const args = ["-I", "-S", example("host.py"), process.execPath, BIN];
  const { stdout } = await promisify(execFile)("python3", args, {
    cwd: box.cwd,
    env: box.env({ HOME: process.env.HOME }),
  });
  expect(stdout).toMatch(/The directory has 1 entry\.\n\[end_turn\]\n$/);
});

test("mobile-backend.js notifies once for each turn and approval, across its own restarts", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  const outbox = join(box.dir, "outbox.jsonl");
  const sent = () =>
    parseLines(readFileSync(outbox, "utf8"))
      .slice(1)
      .map(({ kind, text }) => `${kind} ${text}`.trim());
  const request = (nth) => host.event("acpAgentRequest", (_, index) => index === nth);
  let backend;
  const stop = () => backend.kill("SIGKILL") && backend.exited;
  const start = () => {
    backend = box.spawn([host.url, outbox], { program: example("mobile-backend.js") });
    return once(backend.stdout, "data");
  };

  await start();
  const session = await host.startSession();
  const turn = host.prompt(session, { permission: { title: "first" } }, { permission: { title: "second" } });
  await waitFor(() => sent().length === 1);
  await stop();
  await start();
  await host.answer(await request(0), "allow_once");
  await waitFor(() => sent().length === 2);
  await stop();
  await host.answer(await request(1), "allow_once");
  await turn;
  await start();
  await stop();
  await start();
  await stop();
  for (const say of ["one", "two", "three"]) await host.call("deliver", { ...session, prompt: steps({ say }) });
  const dying = host.prompt(session, { permission: { title: "while away" } }, { exit: 3 });
  await request(2);
  await start();
  await waitFor(() => sent().length === 7);
  await host.answer(await request(2), "allow_once");
  await failureOf(dying);
  await waitFor(() => sent().length === 8);
  expect(sent()).toEqual([
    "approval first",
    "approval second",
    expect.stringMatching(/^done /),
    "done one",
    "done two",
    "done three",
    "approval while away",
    "failed agent exited with code 3",
  ]);
});

test("mobile-backend.js goes on from now when its cursor is refused, and passes over subagents", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  const outbox = join(box.dir, "outbox.jsonl");
  const sent = () => parseLines(readFileSync(outbox, "utf8"));
  const session = await host.startSession();
  await host.prompt(session, { say: "long ago" });
  writeFileSync(outbox, '{"journalId":"another","cursor":1,"kind":"done"}\n');
  box.spawn([host.url, outbox], { program: example("mobile-backend.js") });
  await waitFor(() => sent().length === 2);
  const subagent = (state) => ({ update: { sessionUpdate: "subagent_update", sessionId: "child", state: { state } } });
  await host.prompt(session, subagent("running"), subagent("idle"), { say: "now" });
  await waitFor(() => sent().length > 2);
  expect(sent().slice(1)).toMatchObject([{ kind: "start" }, { kind: "done", text: "now" }]);
});

test("second-opinions.sh lets one agent's shell start two others, and wait for them", async () => {
  const box = createDaemonSandbox();
  writeFileSync(join(box.dir, "acp-runtime"), `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, { mode: 0o700 });
  const env = box.env({ PATH: `${box.dir}:${process.env.PATH}` });
  const { stdout } = await promisify(execFile)(example("second-opinions.sh"), ["Is it safe?", "v1", "v2"], {
    cwd: box.cwd,
    env,
  });
  expect(JSON.parse(stdout).map(({ output }) => output)).toEqual(["heard: Is it safe?", "heard: Is it safe?"]);
  expect(await (await box.daemonHost()).call("agents")).toEqual([]);
});
