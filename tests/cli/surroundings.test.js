import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createSandbox, waitFor } from "../support/index.js";

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s ends `import -`, and leaves no copy of its input", async (signal) => {
  const box = createSandbox();
  const scratch = box.mkdir("scratch");
  const child = box.spawn(["import", "-"], { env: { TMPDIR: scratch } });
  child.stdin.write("{}\n");
  await waitFor(() => readdirSync(scratch, { recursive: true }).length === 2);
  child.kill(signal);
  expect(await child.exited).toEqual({ code: null, signal });
  expect(readdirSync(scratch)).toEqual([]);
});

test("ELECTRON_RUN_AS_NODE reaches only an agent whose engine sets it", async () => {
  const box = createSandbox();
  const plain = { command: "sh", args: ["-c", 'echo "[$ELECTRON_RUN_AS_NODE]" >&2'] };
  Object.assign(box.engines, { plain, electron: { ...plain, env: { ELECTRON_RUN_AS_NODE: "1" } } });
  const host = await box.runtime({ env: { ELECTRON_RUN_AS_NODE: "1" } });
  const said = [];
  for (const engine of ["plain", "electron"]) {
    await host.call("start", { agentId: engine, launch: { engine } });
    said.push((await host.event("exit", ({ agentId }) => agentId === engine)).stderrTail);
  }
  expect(said).toEqual(["[]", "[1]"]);
});
