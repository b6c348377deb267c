// Real clients on the editor endpoint, with real agents behind it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as v2 from "@agentclientprotocol/sdk/experimental/v2/unstable";
import * as v1 from "@agentclientprotocol/sdk/unstable";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { acpViolation } from "../support/acp-schema.js";
import { createDaemonSandbox } from "../support/daemon.js";
import { BIN, chunksOf, selected, updatesOf, waitFor } from "../support/index.js";
import { NODE_22 } from "./harness/catalog.js";
import { selectedAgents, selectedVariants, setUpAgents } from "./harness/index.js";
import { install } from "./harness/install.js";

const AGENT_TIMEOUT_MS = 120_000;
const allow = ({ params }) => selected(params.options.find(({ kind }) => kind === "allow_once").optionId);

/** A client on the official SDK. `seen` is what came over the wire, before the SDK has read it. */
async function connect(box, env, { engine, protocolVersion }, onPermission) {
  const sdk = protocolVersion === 2 ? v2 : v1;
  const child = box.spawn(["acp", engine], { env });
  const [seen, methods] = [[], new Map()];
  const tap = (record) =>
    new TransformStream({ transform: (message, next) => next.enqueue(record(message) && message) });
  const wire = sdk.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  const sent = tap(({ id, method }) => !method || methods.set(id, method));
  sent.readable.pipeTo(wire.writable).catch(() => {});
  const { agent } = sdk
    .client()
    .onNotification("session/update", () => {})
    .onRequest("session/request_permission", onPermission)
    .connect({ writable: sent.writable, readable: wire.readable.pipeThrough(tap((message) => seen.push(message))) });
  child.stderr.resume();
  await agent.request("initialize", { protocolVersion, info: { name: "test", version: "1" } });
  const where = { cwd: box.cwd, mcpServers: [] };
  const endings = () => updatesOf(seen, "state_update").filter(({ stopReason }) => stopReason);
  return {
    child,
    agent,
    seen,
    endings,
    text: () => chunksOf(seen).join(""),
    violations: () => seen.flatMap((message) => acpViolation(protocolVersion, message, methods.get(message.id)) ?? []),
    create: async () => (await agent.request("session/new", where)).sessionId,
    load: (sessionId) =>
      protocolVersion === 2
        ? agent.request("session/resume", { sessionId, ...where, replayFrom: { type: "start" } })
        : agent.request("session/load", { sessionId, ...where }),
    async turn(sessionId, prompt) {
      const before = endings().length;
      const result = await agent.request("session/prompt", { sessionId, prompt });
      return protocolVersion === 1 ? result : waitFor(() => endings()[before], "the turn's end", AGENT_TIMEOUT_MS);
    },
  };
}

describe.each(selectedVariants())("$engine on ACP $protocolVersion", (variant) => {
  test("a tool turn outlives its editor, and its session the daemon", async ({ skip }) => {
    skip(variant.engine === "pi", "the editor is killed at a permission request, and pi makes none");
    const box = createDaemonSandbox();
    const { model, env } = await setUpAgents(box, variant.engine);
    const making = (name) => model.prompt(`Make ${name}.`, { run: `touch ${name}`, say: `Made ${name}.` });
    const first = await connect(box, env, variant, () => new Promise(() => first.child.kill("SIGKILL")));
    const sessionId = await first.create();
    first.turn(sessionId, making("one")).catch(() => {});
    await first.child.exited;

    const second = await connect(box, env, variant, allow);
    await second.load(sessionId);
    const host = await box.daemonHost();
    await waitFor(async () => (await host.runState(sessionId)).state === "done", "the turn's end", AGENT_TIMEOUT_MS);
    await waitFor(() => second.text().includes("Made one."));
    // On version 2 the end is an update, and a late one would pass for that of the next turn.
    const endsInATurn = variant.protocolVersion === 2 ? 1 : 0;
    await waitFor(() => second.endings().length === endsInATurn, "the editor to hear of the turn's end");
    expect(await second.turn(sessionId, making("two"))).toMatchObject({ stopReason: "end_turn" });
    expect(second.text()).toBe("Made one.Made two.");
    expect(second.endings()).toHaveLength(2 * endsInATurn);
    expect(JSON.stringify(second.seen)).toContain("Make one.");
    expect((await second.agent.request("session/list", {})).sessions).toMatchObject([{ sessionId, cwd: box.cwd }]);
    expect(await box.daemon()).toMatchObject({ agents: 1 });

    await box.cli(["daemon", "stop"]);
    const third = await connect(box, env, variant, allow);
    await third.load(sessionId);
    expect(await third.turn(sessionId, making("three"))).toMatchObject({ stopReason: "end_turn" });
    expect(third.text()).toBe("Made one.Made two.Made three.");
    expect(["one", "two", "three"].filter((name) => !existsSync(join(box.cwd, name)))).toEqual([]);
    expect([first, second, third].flatMap((editor) => editor.violations())).toEqual([]);
  });
});

test("acpx runs a tool turn", async ({ skip }) => {
  skip(!NODE_22, "acpx needs Node 22: run on it, or name one in ACP_TEST_NODE_22");
  const acpx = join(await install("acpx", { package: "acpx", version: "0.19.1" }), "acpx");
  const [box, [engine]] = [createDaemonSandbox(), selectedAgents()];
  const { model, env } = await setUpAgents(box, engine);
  const [{ text }] = model.prompt("Make a file.", { run: "touch made.txt", say: "It is made." });
  const command = `"${process.execPath}" "${BIN}" acp ${engine}`;
  const { stdout } = await execa(NODE_22, [acpx, "--agent", command, "--approve-all", "exec", text], {
    cwd: box.cwd,
    env: box.env(env),
    extendEnv: false,
    stdin: "ignore",
  });
  expect(stdout).toContain("It is made.");
  expect(existsSync(join(box.cwd, "made.txt"))).toBe(true);
  const sessions = JSON.parse((await box.cli(["sessions", "--json"])).stdout);
  expect(sessions).toMatchObject([{ engine, lastStopReason: "end_turn" }]);
});
