// A wait too long for real time, on the simulation's clock.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { textPrompt } from "../support/frames.js";
import { World } from "./world.js";

test("in a turn that began with no owner, a request that reaches no person is refused after a minute", async () => {
  const directory = mkdtempSync(join(tmpdir(), "acp-simulation-"));
  const world = new World(1, directory);
  onTestFinished(() => world.end().then(() => rmSync(directory, { recursive: true })));
  world.isCalm = world.isPatient = true;
  await world.restart();
  const call = async (method, params) => {
    let result;
    await world.inside(() => (result = world.call(world.hosts[0], method, { agentId: "a", cwd: "/", ...params })));
    await world.runUntilStill();
    return result;
  };
  await call("start", { launch: { engine: "v1" } });
  const { sessionId } = await call("sessionNew");
  await call("releaseSession", { sessionId });
  const asks = [
    { id: 1, method: "_poll", params: { sessionId } },
    { id: 2, method: "elicitation/create", params: {} },
    { id: 3, method: "fs/read_text_file", params: { sessionId } },
  ];
  const lines = asks.map((ask) => `${JSON.stringify({ jsonrpc: "2.0", ...ask })}\n`).join("");
  await world.inside(() => world.agents[0].events.onStdout(Buffer.from(lines)));
  const refusedAfter = async (seconds) => {
    await world.runUntilStill();
    await world.advance(seconds * 1000);
    await world.runUntilStill();
    return written.filter(({ error }) => error).map(({ id }) => id);
  };
  const written = [];
  world.agents[0].write = (line) => written.push(JSON.parse(line));
  expect(await refusedAfter(3600)).toEqual([]);
  await call("deliver", { sessionId, prompt: textPrompt("go"), shared: true });
  expect([await refusedAfter(59), await refusedAfter(2), await refusedAfter(3600)]).toEqual([[], [1, 2], [1, 2]]);
});
