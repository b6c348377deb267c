// Background jobs, from the command line alone.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDaemonSandbox } from "../support/daemon.js";
import { createSandbox, steps, waitFor } from "../support/index.js";

const script = (...list) => steps(...list)[0].text;

function terminal(box = createDaemonSandbox(), ...common) {
  const exits = async (code, ...args) => {
    const result = await box.cli([...args, ...common]);
    expect(result, args.join(" ")).toMatchObject({ code });
    return result;
  };
  const json = async (...args) => JSON.parse((await exits(0, ...args, "--json")).stdout);
  const detach = async (prompt, ...flags) =>
    (await exits(0, "run", "--detach", "--engine=v1", ...flags, prompt)).stdout.trim();
  const watch = (...args) => {
    let text = "";
    box.spawn([...args, ...common]).stdout.on("data", (chunk) => {
      text += chunk;
    });
    return (wanted) => waitFor(() => text.includes(wanted) && text, `the output ${wanted}`);
  };
  return { box, exits, json, detach, watch };
}

test("a job takes its flags, waits for an approval that shows everything, and stays unread", async () => {
  const { box, exits, json, detach } = terminal();
  const lines = (changed) =>
    Array.from({ length: 50 }, (_, index) => `line ${index === 25 ? changed : index}\n`).join("");
  const update = {
    sessionUpdate: "tool_call",
    toolCallId: "t",
    rawInput: { command: `echo \x1b]; rm -rf ${"x".repeat(5000)}\x07` },
    locations: [{ path: "/a/other" }],
    content: [{ type: "diff", path: "/a/file", oldText: lines("old"), newText: lines("new") }],
  };
  const prompt = script({ update }, { permission: { toolCallId: "t", title: "Edit" } }, { saySettings: true });
  const id = await detach(prompt, "--title=Job", "--label=a=b", "--model=large", "--option=mode=code", "--cwd=../home");
  expect((await exits(3, "wait", id)).stderr).toContain("acp-runtime approvals");
  const { stdout } = await exits(0, "approvals");
  for (const part of [
    `$ echo \\u001b]; rm -rf ${"x".repeat(5000)}`,
    "path: /a/other",
    "path: /a/file",
    "-line old\n  | +line new",
  ]) {
    expect(stdout).toContain(part);
  }
  expect(stdout).not.toContain("line 10");
  expect((await exits(0, "approve", id.slice(0, 6))).stdout).toBe("approved: Edit\n");
  expect(await json("wait", id)).toMatchObject([
    { stopReason: "end_turn", output: expect.stringMatching(/allow_once.*code.*large/) },
  ]);
  expect(await json("sessions")).toMatchObject([
    { title: "Job", labels: { a: "b" }, cwd: box.home, attention: "unread" },
  ]);
  await exits(0, "rename", id, "A", "name");
  await exits(0, "read", id);
  expect(await json("sessions")).toMatchObject([{ title: "A name", attention: null }]);
  expect((await exits(1, "delete", id)).stderr).toContain("--force");
  expect(await json("delete", id, "--force")).toEqual([{ sessionId: id, outcome: "deleted" }]);
  expect((await exits(0, "usage", "--by=session")).stdout).toMatch(/ 1 .*\(deleted\)/);
});

test("an ambiguous approval answers nothing, and lists the choices", async () => {
  const { exits, json, detach } = terminal();
  const ask = (method, params) => ({ request: { method, params, wait: false } });
  const options = ["red", "blue"].map((optionId) => ({ optionId, name: optionId, kind: "allow_once" }));
  const id = await detach(
    script(
      { permission: { title: "First", wait: false } },
      ask("session/request_permission", { toolCall: { toolCallId: "q", title: "Colour?" }, options }),
      ask("elicitation/create", { message: "Name?", requestedSchema: { properties: { name: { type: "string" } } } }),
      { untilCancelled: true },
    ),
  );
  const open = await waitFor(async () => {
    const requests = await json("approvals", id);
    return requests.length === 3 && requests;
  }, "three requests");
  const [first, colour, form] = open.map(({ sequence }) => `--sequence=${sequence}`);
  for (const [args, message] of [
    [["approve", id], /3 requests are open.*First.*Colour.*Name/s],
    [["reject", id, "--sequence=9999"], /no request is open at sequence 9999.*First/s],
    [["approve", id, colour], /several options.*red.*blue/s],
    [["reject", id, colour], /no option to reject/],
    [["reject", id, first, "--option=allow_once"], /reject_once/],
    [["approve", id, form], /--content.*name/],
    [["approve", id, form, '--content={"nmae":"A"}'], /no field nmae.*name/],
  ]) {
    expect((await exits(1, ...args)).stderr).toMatch(message);
  }
  expect(await json("approvals")).toEqual(open);
  expect(await json("approve", id, colour, "--option=blue")).toMatchObject({ optionId: "blue" });
  expect(await json("approve", id, form, '--content={"name":"A"}')).toMatchObject({
    result: { action: "accept", content: { name: "A" } },
  });
  expect(await json("reject", id)).toMatchObject({ optionId: "reject_once" });
  expect((await exits(1, "approve", id)).stderr).toContain("no open request");
});

test("wait exits by the worst outcome, and sees the daemon die", async () => {
  const { box, exits, json, detach } = terminal();
  const [good, slow] = [await detach("hello"), await detach(script({ untilCancelled: true }))];
  await (await box.daemonHost()).call("deliver", { sessionId: good, prompt: steps(), mode: "passive", shared: true });
  await exits(0, "wait", good);
  expect((await exits(4, "wait", good, slow, "--timeout=50ms")).stdout).toMatch(/end_turn .*hello\n.*not finished/);
  expect(await json("cancel", slow, good)).toMatchObject([{ outcome: "cancelled" }, { outcome: "not running" }]);
  await exits(1, "wait", good, slow);
  await exits(0, "send", slow, script({ untilCancelled: true }));
  const waiting = exits(3, "wait", slow);
  process.kill((await box.daemon()).pid, "SIGKILL");
  expect((await waiting).stdout).toContain("interrupted");
});

test("send wakes a session, steers, and with --wait prints the whole answer", async () => {
  const { exits, json, detach } = terminal();
  const id = await detach(script({ untilCancelled: true }));
  expect(await exits(0, "send", id, "--steer", "--wait", "turn")).toMatchObject({
    stdout: "heard: turn\n",
    stderr: expect.stringContaining("its running turn is cancelled"),
  });
  await exits(0, "stop", id);
  const long = "word ".repeat(500);
  expect(await json("send", id, "--wait", script({ say: long }, { usage: { cost: 2 } }))).toMatchObject({
    output: long,
    usage: { cost: 2 },
  });
  expect((await exits(1, "send", id, "--wait", script({ fail: { message: "no credit" } }))).stderr).toContain(
    "no credit",
  );
  await exits(3, "send", id, "--wait", script({ permission: {} }));
  expect(await json("send", id, "later")).toMatchObject({ turnState: "queued" });
  expect((await exits(0, "sessions")).stdout).toMatch(/request .* 2\.00 USD/);
});

test("run --json tells of its own turn, counts what nobody could be asked, and starts no daemon", async () => {
  const { exits, json } = terminal();
  const { sessionId } = await json("run", "--engine=v2", "--label=a=1", script({ usage: { cost: 1 } }));
  const prompt = script(
    { permission: {} },
    { request: { method: "elicitation/create" } },
    { usage: { cost: 2 } },
    { saySettings: true },
  );
  const { stdout, stderr } = await exits(
    0,
    "run",
    "--json",
    "--session",
    sessionId,
    "--model=large",
    "--label=b=2",
    prompt,
  );
  expect(JSON.parse(stdout)).toMatchObject({
    sessionId,
    stopReason: "end_turn",
    output: expect.stringContaining("large"),
    rejected: 2,
  });
  expect(stderr.match(/\[rejected].*nobody can be asked/g).length).toBe(2);
  expect((await exits(1, "run", "--engine=v1", "--model=huge", "hi")).stderr).toContain("small, large");
  expect(await json("sessions")).toMatchObject([{ labels: { a: "1", b: "2" } }]);
  expect((await exits(2, "run", "--engine=v1", "--approve=wait", "hi")).stderr).toContain("daemon start");
  expect((await exits(1, "cancel", "nobody")).stderr).toContain(sessionId);
  for (const command of ["approvals", "usage", "changes"]) await exits(0, command);
  await exits(1, "daemon", "status");
});

test("run --json tells of a turn that the agent failed", async () => {
  const { exits } = terminal();
  const prompt = script({ say: "so far" }, { fail: { message: "boom" } });
  const { stdout, stderr } = await exits(1, "run", "--engine=v1", "--json", prompt);
  expect([JSON.parse(stdout), stderr]).toMatchObject([
    { stopReason: "error", output: "so far" },
    expect.stringContaining("boom"),
  ]);
});

test("what is sent to a session under `run` is not cut short when `run` ends", async () => {
  const { box, exits, json } = terminal();
  await exits(0, "daemon", "start");
  const gate = box.gate();
  const running = exits(0, "run", "--engine=v1", "--approve=wait", script({ permission: {} }));
  const { sessionId } = await waitFor(async () => (await json("approvals"))[0], "the request");
  expect((await exits(1, "stop", sessionId)).stderr).toContain("or a `run` has its agent");
  await exits(0, "send", sessionId, script(gate.step, { say: "whole" }));
  await exits(0, "approve", sessionId);
  expect((await running).stderr).toContain("The agent goes on");
  gate.open();
  expect(await json("wait", sessionId)).toMatchObject([{ output: "whole" }]);
});

test("the command that a refusal names does go on: past a budget, and where an agent cannot resume", async () => {
  const { box, exits, json, detach } = terminal();
  const gate = box.gate();
  const id = await detach(script(gate.step, { usage: { cost: 2 } }, { untilCancelled: true }), "--max-cost=1");
  await exits(0, "send", id, "held");
  gate.open();
  for (const [code, ...args] of [
    [3, "wait", id],
    [1, "send", id, "more"],
  ]) {
    expect((await exits(code, ...args)).stderr).toMatch(/run --detach --session \S+ PROMPT` with --max-cost/);
  }
  await detach("more", "--session", id, "--max-cost=5");
  expect(await json("wait", id)).toMatchObject([{ output: "heard: more" }]);

  const forgetful = await detach("first", "--engine=amnesiac");
  await exits(0, "wait", forgetful);
  await exits(0, "stop", forgetful);
  expect((await exits(1, "send", forgetful, "second")).stderr).toContain(`run --session ${forgetful} --handoff`);
  const { output } = await json("run", "--session", forgetful, "--handoff", "second");
  expect(output).toMatch(/first.*second/s);
  expect((await exits(0, "usage")).stdout).toMatch(/^DAY.*\n[^\n]* 5 .* 2\.00 USD[^\n]*\n$/);
});

test("send --wait does not exit as a failure when the daemon dies with its prompt stored", async () => {
  const { box, exits, json, detach } = terminal();
  const id = await detach(script({ untilCancelled: true }));
  const sending = exits(3, "send", id, "--wait", "next");
  await waitFor(async () => (await json("sessions"))[0].queued === 1, "the prompt to be queued");
  process.kill((await box.daemon()).pid, "SIGKILL");
  expect((await sending).stderr).toContain("The prompt is stored");
});

test("with --approve wait another terminal answers, and with --detach the session's rules do", async () => {
  const { exits, json, detach } = terminal();
  const prompt = script({ permission: {} });
  const ids = [await detach(prompt, "--approve=all"), await detach(prompt, "--approve=none")];
  expect(await json("wait", ...ids)).toMatchObject([
    { output: "permission: allow_once" },
    { output: "permission: reject_once" },
  ]);
  const running = json("run", "--engine=v1", "--approve=wait", prompt);
  await exits(0, "approve", (await waitFor(async () => (await json("approvals"))[0], "the request")).sessionId);
  expect(await running).toMatchObject({ output: "permission: allow_once", rejected: 0 });
});

test("--url reaches another runtime, and sends it nothing of this shell", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  const { exits, json, watch } = terminal(box, `--url=${host.url}`);
  const gate = box.gate();
  const prompt = script({ sayEnv: "MY_KEY" }, gate.step, { say: " and on" }, { permission: { title: "Go" } });
  const { stdout } = await box.cli(["run", "--detach", `--url=${host.url}`, "--engine=v1", prompt], {
    env: { MY_KEY: "local-secret" },
  });
  const id = stdout.slice(0, 8);
  const shows = watch("show", id, "--follow");
  await Promise.all([gate.reached(), shows("Agent")]);
  gate.open();
  await exits(3, "wait", id);
  await exits(0, "reject", id);
  const shown = await shows("turn ended");
  expect(shown).toMatch(
    / and on\n.*Go {2}\[waiting for approval].*rejected by web-.*permission: reject_once\n\n-- turn ended/s,
  );
  expect(shown).not.toContain("local-secret");
  expect(await json("usage", "--since=1h", "--by=engine")).toMatchObject([{ group: "v1", turns: 1 }]);
});

test("changes and show follow a journal that an app has open", async () => {
  const { box, exits, watch } = terminal(createSandbox());
  const host = await box.runtime();
  const session = await host.startSession();
  const [logs, shows] = [
    watch("changes", "--follow", "--kind=turnEnded"),
    watch("show", session.sessionId, "--follow", "--json"),
  ];
  await host.prompt(session, { say: "one " }, { say: "two" });
  expect(JSON.parse(await logs("\n"))).toMatchObject({ output: "one two" });
  const items = (await shows("turnEnd"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(items).toEqual((await host.call("transcript", session)).items);
  expect((await exits(0, "changes", "--after=1")).stdout).toMatch(/^\{"cursor":2,/);
});

test("import and prune go through a live daemon, whose hosts hear of it", async () => {
  const [from, { box, exits, json, detach }] = [terminal(), terminal()];
  const id = await from.detach("first", "--title=Mine");
  const file = join(box.dir, "export.jsonl");
  const copy = async () => {
    await from.exits(0, "wait", id);
    writeFileSync(file, (await from.exits(0, "export", id)).stdout);
    return (await json("import", file)).outcome;
  };
  const live = await detach("stays");
  const host = await box.daemonHost();
  await host.call("subscribe", { events: ["runState"] });
  expect(await copy()).toBe("imported");
  await host.event("runState", ({ session }) => session.sessionId === id);
  await from.exits(0, "send", id, "second");
  expect([await copy(), await copy()]).toEqual(["updated", "unchanged"]);
  expect(await host.call("getSession", { sessionId: id })).toMatchObject({
    title: "Mine",
    firstPrompt: "first",
    metrics: { turnsStarted: 2 },
  });
  await expect(host.call("importSession", { path: box.dir })).rejects.toMatchObject({
    data: { reason: "import_failed" },
  });
  expect(await json("prune", "--max-size=0B")).toMatchObject({ sessions: [], spared: 2 });
  expect(await json("prune", "--max-size=0B", "--include-unread")).toMatchObject({
    sessions: [{ sessionId: id }],
    spared: 1,
  });
  expect(await host.call("runStates")).toMatchObject([{ sessionId: live }]);
  await exits(0, "verify");
});

test.each([
  [["usage", "--since=yesterday"], "such as 90m"],
  [["usage", "--since=2026-02-30"], "a date such as"],
  [["usage", "--by=week"], "day, engine, session or label:NAME"],
  [["wait", "x", "--timeout=soon"], "30s"],
  [["changes", "--kind=ended"], "turnEnded"],
  [["run", "--cwd=absent", "hi"], "not a directory"],
  [["run", "--url=unix:///absent", "--engine=v1", "--cwd=.", "hi"], "absolute path"],
  [["completion", "csh"], "bash, zsh, fish"],
])("%j is misuse, and the message has the choices", async (args, message) => {
  expect((await terminal(createSandbox()).exits(2, ...args)).stderr).toContain(message);
});

test("completion offers commands, choices and session ids, but no id that a shell would expand", async () => {
  const { box, exits } = terminal(createSandbox());
  const host = await box.runtime();
  for (const sessionId of ["plain-1", "p$(touch made)"]) await host.startSession("v1", { meta: { sessionId } });
  const offered = async (...words) => (await exits(0, "complete", "--", ...words)).stdout.match(/^[^\t\n]+/gm);
  expect(await offered("appr")).toEqual(["approvals", "approve", ":4"]);
  expect(await offered("run", "--approve", "w")).toEqual(["wait", ":4"]);
  expect(await offered("wait", "p")).toEqual(["plain-1", ":4"]);
  expect(await offered("show", "")).toEqual(["plain-1", ":4"]);
  expect(await offered("import", "")).toEqual([":0"]);
  expect((await exits(0, "completion", "fish")).stdout).toContain("complete -c acp-runtime");
});
