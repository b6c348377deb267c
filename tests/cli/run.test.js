import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { BIN, createSandbox, IS_LINUX, isRunning, steps, waitFor } from "../support/index.js";

const script = (...list) => steps(...list)[0].text;
const sessionOf = ({ stderr }) => /^session (\S+)$/m.exec(stderr)[1];

function watch(child) {
  const output = { stdout: "", stderr: "", child, closed: once(child, "close") };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  return output;
}

describe.each(["v1", "v2"])("on %s", (engine) => {
  test("prints the agent's words on stdout, and tool calls and approvals on stderr", async () => {
    const box = createSandbox();
    const content = [{ type: "content", content: { type: "text", text: "two files" } }];
    const done = { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed", content };
    const prompt = script({ say: "one" }, { permission: { toolCallId: "t", title: "List" } }, { update: done });
    const approved = await box.cli(["run", "--engine", engine, "--approve=all", prompt]);
    expect(approved).toMatchObject({ code: 0, stdout: "one\npermission: allow_once\n" });
    expect(approved.stderr).toMatch(
      /^\[tool] List\n\[approved] List\n\[completed] List\n {2}\| two files\nsession \S+\n$/,
    );
    const unasked = await box.cli(["run", "--engine", engine], { input: prompt });
    expect(unasked).toMatchObject({ code: 0, stdout: "one\npermission: reject_once\n" });
    expect(unasked.stderr).toContain("--approve all");
  });

  test("exits 1 with the cause when the turn fails, is refused or loses its agent", async () => {
    const box = createSandbox();
    for (const [step, cause] of [
      [{ fail: { message: "no credit" } }, "no credit"],
      [{ end: { stopReason: "refusal" } }, "refusal"],
      [{ exit: 7 }, "exited with code 7"],
    ]) {
      const result = await box.cli(["run", "--engine", engine, script(step)]);
      expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
    }
  });
});

test("removes control sequences, also those split across chunks, and prints a message once", async () => {
  const box = createSandbox();
  const pieces = ["a\x1b", "[3", "1mb\x1b]0;ti", "tle\x1b", "\\c\ud83d", "\ude00\r"].map((say) => ({ say }));
  const chunk = { sessionUpdate: "agent_message_chunk", messageId: "m", content: { type: "text", text: "ha" } };
  const whole = { sessionUpdate: "agent_message", messageId: "m", content: [{ type: "text", text: "half" }] };
  const { stdout } = await box.cli(["run", "--engine=v2", script(...pieces, { update: chunk }, { update: whole })]);
  expect(stdout).toBe("abc😀\nhalf\n");
});

test("goes on in a session by a prefix of its id, with limits for each turn alone", async () => {
  const box = createSandbox();
  const spend = (cost, ...rest) => script({ usage: { cost } }, ...rest);
  const first = await box.cli(["run", "--engine=v1", "--max-cost=1", spend(2, { untilCancelled: true })]);
  expect(first).toMatchObject({ code: 1, stderr: expect.stringContaining("past --max-cost 1") });
  const again = ["run", "--session", sessionOf(first).slice(0, 6)];
  expect(await box.cli([...again, "--max-cost=1", spend(0.5, { say: "ok" })])).toMatchObject({
    code: 0,
    stdout: "ok\n",
  });
  expect(await box.cli([...again, spend(9)])).toMatchObject({ code: 0 });
  const slow = await box.cli([...again, "--max-seconds=0.2", script({ untilCancelled: true })]);
  expect(slow).toMatchObject({ code: 1, stderr: expect.stringContaining("past --max-seconds 0.2") });
  expect(await box.cli([...again, "--engine=v2", "hello"])).toMatchObject({ code: 2 });
  expect(box.received("session/new")).toHaveLength(1);
});

test("names what is wrong with its arguments", async () => {
  const box = createSandbox();
  for (const [args, code, cause] of [
    [["--engine=v1"], 2, "needs a prompt"],
    [["--approve=some", "x"], 2, "--approve"],
    [["--max-cost=-1", "x"], 2, "--max-cost"],
    [["--engine=nope", "x"], 1, "unknown engine nope"],
    [["--session=nope", "x"], 1, "no session has the id nope"],
  ]) {
    expect(await box.cli(["run", ...args])).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(cause) });
  }
});

test("the first Ctrl-C cancels, and the second stops an agent that will not listen", async () => {
  const box = createSandbox();
  const prompt = script({ ignoreCancel: true }, { child: {} }, { say: "busy" }, box.gate().step);
  const run = watch(box.spawn(["run", "--engine=v1", prompt]));
  await waitFor(() => run.stdout === "busy");
  run.child.kill("SIGINT");
  await waitFor(() => box.received("session/cancel").length === 1);
  const { pid } = await box.child();
  expect([isRunning(run.child.pid), isRunning(pid)]).toEqual([true, true]);
  run.child.kill("SIGINT");
  expect(await run.closed).toEqual([130, null]);
  expect(isRunning(pid)).toBe(false);
});

test("uses the daemon with its own environment, and leaves a host's agent and questions to that host", async () => {
  const box = createDaemonSandbox();
  await box.cli(["daemon", "start"], { env: { WHO: "daemon" } });
  const own = await box.cli(["run", "--engine=v2", script({ sayEnv: "WHO" })], { env: { WHO: "run" } });
  expect(own).toMatchObject({ code: 0, stdout: "run\n" });
  const host = await box.daemonHost();
  expect(await host.call("agents")).toEqual([]);

  const session = await host.startSession("v1");
  const theirs = host.prompt(session, { permission: {} });
  const question = await host.event("acpAgentRequest");
  const run = box.cli(["run", "--session", session.sessionId, script({ permission: {} })]);
  await waitFor(async () => (await host.runState(session.sessionId)).queued === 1);
  await host.answer(question, "allow_once");
  await theirs;
  expect(await run).toMatchObject({ code: 0, stdout: "permission: reject_once\n" });
  expect(await host.call("agents")).toMatchObject([{ owner: (await host.call("info")).connection }]);
});

test("a reader that leaves ends the turn, also in the daemon", async () => {
  const box = createDaemonSandbox();
  await box.cli(["daemon", "start"]);
  const child = box.spawn(["run", "--engine=v1", script({ say: "unread" }, box.gate().step)]);
  child.stdout.destroy();
  expect(await child.exited).toMatchObject({ code: 0 });
  expect(await box.daemon()).toMatchObject({ agents: 0, turns: 0 });
});

const hasScript = IS_LINUX && spawnSync("script", ["--version"]).status === 0;

test.runIf(hasScript)("asks on a terminal, where what was typed ahead approves nothing", async () => {
  const box = createSandbox();
  const gate = box.gate();
  const env = box.env({
    NODE: process.execPath,
    BIN,
    PROMPT: script(gate.step, { permission: {} }, { permission: {} }),
  });
  const command = 'exec "$NODE" "$BIN" run --engine=v2 "$PROMPT"';
  const run = watch(spawn("script", ["-qec", command, "/dev/null"], { cwd: box.cwd, env }));
  box.defer(() => run.child.kill());
  const isAsked = (count) => waitFor(() => run.stdout.split("Choose 1-4").length > count);
  await gate.reached();
  run.child.stdin.write("yes\n");
  await waitFor(() => run.stdout.includes("yes"));
  gate.open();
  await isAsked(1);
  run.child.stdin.write("3\n");
  await isAsked(2);
  run.child.stdin.write("\x03");
  expect(await run.closed).toEqual([130, null]);
  expect(run.stdout).toMatch(/permission: reject_always[\s\S]*Cancelling/);
});

test("--approve all picks none among several answers", async () => {
  const options = ["Postgres", "SQLite"].map((name) => ({ optionId: name, name, kind: "allow_once" }));
  const request = { method: "session/request_permission", params: { toolCall: { toolCallId: "which" }, options } };
  const result = await createSandbox().cli(["run", "--engine", "v1", "--approve", "all", script({ request })]);
  expect(result).toMatchObject({
    stdout: expect.stringContaining("cancelled"),
    stderr: expect.stringContaining("a choice of answers"),
  });
});
