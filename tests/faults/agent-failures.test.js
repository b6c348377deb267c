import { describe, expect, test } from "vitest";
import { chunksOf, createSandbox, failureOf, IS_LINUX, isRunning, notesOf } from "../support/index.js";

const LAST_WORDS = [{ say: "so far" }, { stderr: "the reason, with no newline" }];

function expectExited(error, status) {
  const stderrTail = expect.stringContaining("the reason, with no newline");
  expect(error).toMatchObject({ code: -32000, data: { reason: "agent_exited", stderrTail, ...status } });
}

test("an agent that dies at start-up fails the handshake with its last words, and frees its id", async () => {
  const box = createSandbox();
  box.engines.doomed = box.engine({ on: { initialize: [LAST_WORDS[1], { exit: 9 }] } });
  const host = await box.runtime();
  expectExited(await failureOf(host.startSession("doomed", { agentId: "a" })), { code: 9, signal: null });
  expect(await host.call("runStates")).toEqual([]);
  await host.startSession("v1", { agentId: "a" });
});

describe.each(["v1", "v2"])("in a turn on %s", (engine) => {
  test.each([
    ["exits with 0", [{ exit: 0 }], { code: 0, signal: null }],
    ["is killed", [{ exit: "SIGKILL" }], { code: null, signal: "SIGKILL" }],
    ["dies in the middle of a frame", [{ stdout: '{"jsonrpc":"2.0","meth' }, { exit: 1 }], { code: 1 }],
    ["closes its stdout and lives", [{ closeStdout: true }, { untilCancelled: true }], {}],
  ])("an agent that %s settles each open request once", async (_, failure, status) => {
    const box = createSandbox();
    const host = await box.runtime();
    const session = await host.startSession(engine);
    const { agentId, sessionId } = session;
    const gate = box.gate();
    const calls = [
      host.prompt(session, { permission: { wait: false } }, gate.step, ...LAST_WORDS, ...failure),
      host.prompt(session, { say: "waits in line" }),
      host.call("acpRequest", { agentId, method: "_scripted/run", params: { steps: [{ gate: "never" }] } }),
    ];
    await box.gate("never").reached();
    gate.open();
    for (const call of calls) expectExited(await failureOf(call), status);

    await host.event("exit");
    const record = await host.journal(sessionId);
    expect(host.eventsOf("exit")).toMatchObject([{ agentId, ...status }]);
    expect(chunksOf(record)).toEqual(["so far"]);
    expect(notesOf(record, "turnEnded")).toMatchObject([{ stopReason: "interrupted" }]);
    expect(notesOf(record, "requestClosed")).toMatchObject([{ cause: "abandoned" }]);
    expect(await host.runState(sessionId)).toMatchObject({
      state: "requires_action",
      interruption: expect.stringMatching(/^agent exited/),
      pendingRequests: 0,
    });
  });
});

test.each([true, false])("a child that holds the pipes delays nothing (own group: %s)", async (ownGroup) => {
  const box = createSandbox();
  const host = await box.runtime();
  const gate = box.gate();
  const turn = host.prompt(
    await host.startSession(),
    { child: { holdPipes: true, ownGroup } },
    gate.step,
    ...LAST_WORDS,
    { exit: 3 },
  );
  const { pid } = await box.child();
  await host.call("agents");
  gate.open();
  expectExited(await failureOf(turn), { code: 3 });
  expect(isRunning(pid)).toBe(false);
});

test.runIf(IS_LINUX).each([
  ["closes its stdin", "exec sleep 99 <&-", /closed its stdin/],
  ["never reads its stdin", "exec sleep 99", /not read its stdin/],
])("an agent that %s is stopped, and the call says why", async (_, script, problem) => {
  const box = createSandbox();
  box.engines.deaf = { command: "sh", args: ["-c", `printf 'the reason, with no newline' >&2; ${script}`] };
  const host = await box.runtime();
  await host.call("start", { agentId: "a", launch: { engine: "deaf" } });
  const call = host.call("acpRequest", { agentId: "a", method: "_any", params: { text: "x".repeat(5_000_000) } });
  expect(await host.prompt(await host.startSession(), { say: "unaffected" })).toMatchObject({ stopReason: "end_turn" });
  const error = await failureOf(call);
  expectExited(error, { signal: "SIGTERM" });
  expect(error.message).toMatch(problem);
});

test("all that an agent wrote just before its exit comes before the exit event", async () => {
  const host = await createSandbox().runtime({ validate: false });
  await failureOf(host.prompt(await host.startSession(), { flood: 5000 }, { exit: 1 }));
  const before = host.events.slice(0, host.events.indexOf(await host.event("exit")));
  expect(chunksOf(before.filter(({ type }) => type === "acpNotification"))).toHaveLength(5000);
  expect(
    chunksOf(before.flatMap(({ type, lines }) => (type === "inbound" ? lines : [])).map((line) => ({ line }))),
  ).toHaveLength(5000);
});
