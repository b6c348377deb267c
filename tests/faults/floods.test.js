import { describe, expect, test } from "vitest";
import { createSandbox, IS_LINUX, waitFor } from "../support/index.js";

/** As events, these are more than the 16 MiB that may wait for a connection. */
const LINES = 30_000;
const LINE = "e".repeat(1000);

describe.runIf(IS_LINUX)("a flood", () => {
  test.each([
    ["on stderr", ">&2"],
    ["of noise on stdout", ""],
  ])("%s costs a host that is behind only lines of that flood, and holds up no request", async (_, redirection) => {
    const box = createSandbox();
    const flood = `yes ${LINE} | head -n ${LINES} ${redirection}; echo '{"jsonrpc":"2.0","method":"done"}'; cat`;
    box.engines.noisy = { command: "sh", args: ["-c", flood] };
    const host = await box.runtime({ listen: ["unix", "ws"] });
    const [onlooker, web] = [await box.connect(host.path), await box.connect(host.url)];
    await onlooker.call("subscribe", { events: ["acpNotification", "acpAgentRequest"] });
    const session = await host.startSession();
    host.child.stdout.pause();
    web.socket.pause();
    host.call("start", { agentId: "noisy", launch: { engine: "noisy" } });
    await onlooker.event("acpNotification", ({ method }) => method === "done");
    host.prompt(session, { stderr: "a quiet word\n" }, { say: "after" }, { permission: {} }).catch(() => {});
    await onlooker.event("acpAgentRequest");

    let linesAhead;
    host.on("acpAgentRequest", () => (linesAhead = host.eventsOf("stderr").length));
    host.child.stdout.resume();
    web.socket.resume();
    for (const reader of [host, web]) {
      await reader.event("acpAgentRequest");
      await reader.event("stderr", ({ line }) => line === "a quiet word");
      await waitFor(() => reader.eventsOf("stderr").some(({ dropped }) => dropped));
      const flooded = reader.eventsOf("stderr").filter(({ agentId }) => agentId === "noisy");
      expect(flooded.reduce((sum, { dropped = 1 }) => sum + dropped, 0)).toBe(LINES);
      expect(reader.eventsOf("lagged")).toEqual([]);
    }
    expect(linesAhead).toBeLessThan(LINES / 10);
  });

  test("that fits the limit arrives whole and in order, before the exit", async () => {
    const box = createSandbox();
    box.engines.noisy = { command: "sh", args: ["-c", "seq 30000 >&2"] };
    const host = await box.runtime({ listen: ["unix"] });
    const onlooker = await box.connect(host.path);
    await onlooker.call("subscribe", { events: ["exit"] });
    let lines;
    host.on("exit", () => (lines = host.eventsOf("stderr").map(({ line }) => Number(line))));
    host.child.stdout.pause();
    host.call("start", { agentId: "noisy", launch: { engine: "noisy" } });
    await onlooker.event("exit");
    host.child.stdout.resume();
    expect(await waitFor(() => lines)).toEqual(Array.from({ length: 30_000 }, (_, index) => index + 1));
  });
});
