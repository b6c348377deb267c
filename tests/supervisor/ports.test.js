import { describe, expect, test } from "vitest";
import { IS_LINUX } from "../support/index.js";
import { createSupervisor } from "./harness.js";

const LISTEN =
  "const listen = () => net.createServer().listen(0, '127.0.0.1', function () { console.log(this.address().port) });";
const env = { NODE: process.execPath, AT_ONCE: `${LISTEN} listen()` };

describe.runIf(IS_LINUX)("ports that are work", () => {
  test("are not those that listen before the first turn, but one that the turn opens at once is", async () => {
    const agent = createSupervisor().launch(
      "node",
      `${env.AT_ONCE}; process.stdin.on('data', listen).on('end', process.exit)`,
    );
    await agent.numbers(1);
    agent.beginWork();
    agent.write("prompt\n");
    const [, started] = await agent.numbers(2);
    await agent.lookAtPorts();
    expect(agent.ports).toEqual([started]);
  });

  test("are none on an agent that was never prompted", async () => {
    const agent = createSupervisor().launch("sh", '"$NODE" -e "$AT_ONCE" & read line', { env });
    await agent.numbers(1);
    await agent.lookAtPorts();
    expect(agent.ports).toEqual([]);
  });

  test("are not those of a helper that was still starting when the turn began", async () => {
    const helper = 'until [ -e go ]; do sleep 0.02; done; exec "$NODE" -e "$AT_ONCE"';
    const script = `(${helper}) & echo 0; read line; "$NODE" -e "$AT_ONCE" & read line; : > go; read line`;
    const agent = createSupervisor().launch("sh", script, { env });
    await agent.numbers(1);
    agent.beginWork();
    agent.write("prompt\n");
    const [, started] = await agent.numbers(2);
    agent.write("go\n");
    await agent.numbers(3);
    await agent.lookAtPorts();
    expect(agent.ports).toEqual([started]);
  });
});
