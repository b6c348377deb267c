// The kit's own tests: a checker that cannot fail would let every other test pass.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { Host } from "./host.js";
import {
  chunksOf,
  createSandbox,
  IS_LINUX,
  SCRIPTED_AGENT,
  selected,
  steps,
  updatesOf,
  waitFor,
  waitUntilGone,
} from "./index.js";
import { Sandbox } from "./sandbox.js";

describe("a host", () => {
  const note = { type: "acpNotification", agentId: "a", method: "_runtime/turnEnded", params: { sessionId: "s" } };

  test.each([
    ["a wrong result", { id: "call-1", result: "pang", error: null }, /methods.json, ping/],
    ["a response without its error key", { id: "call-1", result: "pong" }, /Response/],
    ["an incomplete event", { type: "exit", agentId: "a" }, /events.json, exit/],
    ["an unknown event", { type: "surprise" }, /no such definition/],
    ["an incomplete note", note, /notes.json, turnEnded/],
  ])("reports %s", (_name, frame, violation) => {
    const host = new Host(() => {});
    host.call("ping");
    host.onLine(JSON.stringify(frame));
    expect(host.violations).toEqual([expect.stringMatching(violation)]);
  });
});

describe.each(["v1", "v2"])("the scripted agent %s", (engine) => {
  function launch(box) {
    const [program, ...args] = box.engines[engine].args;
    const child = box.spawn(args, { program });
    const seen = [];
    createInterface({ input: child.stdout }).on("line", (line) => seen.push(JSON.parse(line)));
    const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
    const call = (method, params) => {
      send({ id: method, method, params });
      return waitFor(() => seen.find(({ id }) => id === method));
    };
    call("initialize", { protocolVersion: 2 });
    return { child, seen, send, call };
  }

  test("takes its steps, is cancelled, and replays in a new process", async () => {
    const box = createSandbox();
    const { seen, send, call } = launch(box);
    const { sessionId } = (await call("session/new", {})).result;
    const gate = box.gate();
    const prompt = steps({ flood: 2 }, { permission: {} }, { child: {} }, gate.step, { say: "skipped" });
    const turn = call("session/prompt", { sessionId, prompt });
    const { id } = await waitFor(() => seen.find(({ method }) => method === "session/request_permission"));
    send({ id, result: selected("allow_once") });
    await gate.reached();
    send({ method: "session/cancel", params: { sessionId } });
    const idle = () => updatesOf(seen, "state_update").find(({ state }) => state === "idle");

    expect(engine === "v1" ? (await turn).result : await waitFor(idle)).toMatchObject({ stopReason: "cancelled" });
    expect(chunksOf(seen)).toEqual(["0 ", "1 ", "permission: allow_once"]);
    expect((await box.child()).port).toBeGreaterThan(0);
    expect(box.received("session/cancel")).toHaveLength(1);

    const next = launch(box);
    await next.call("session/resume", { sessionId, replayFrom: { type: "start" } });
    expect(chunksOf(next.seen)).toEqual(["permission: allow_once"]);
  });

  test("lives on after closing its stdout", async () => {
    const { child, send } = launch(createSandbox());
    send({ method: "_scripted/run", params: { steps: [{ closeStdout: true }] } });
    await waitFor(() => child.stdout.readableEnded);
    send({ method: "_scripted/run", params: { steps: [{ exit: 7 }] } });
    expect(await child.exited).toMatchObject({ code: 7 });
  });
});

test.runIf(IS_LINUX)(
  "a sandbox ends its agents' children, and no stranger that has been given the pid of one",
  async () => {
    const stranger = createSandbox().spawn([], { program: SCRIPTED_AGENT });
    const box = new Sandbox();
    const run = { method: "_scripted/run", params: { steps: [{ child: { ownGroup: true } }] } };
    box.spawn(box.engines.v1.args.slice(1), { program: SCRIPTED_AGENT }).stdin.write(`${JSON.stringify(run)}\n`);
    const { pid } = await box.child();
    appendFileSync(join(box.agentDir, "children.jsonl"), `${JSON.stringify({ name: "ended", pid: stranger.pid })}\n`);
    await box.close();
    await waitUntilGone(pid);
    stranger.kill("SIGTERM");
    expect((await stranger.exited).signal).not.toBe("SIGKILL");
  },
);
