import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { createSandbox } from "../support/index.js";

const DEMO = fileURLToPath(new URL("../../scripts/demo.js", import.meta.url));

test("`npm run demo` shows a turn that outlives a kill, and leaves nothing behind", async () => {
  const box = createSandbox();
  const temporary = box.mkdir("tmp");
  const { code, stdout, stderr } = await box.cli([], { program: DEMO, env: { TMPDIR: temporary } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });

  const [turn, restart, reading] = stdout.trim().split("\n\n");
  // State events are coalesced, so on a slow machine a short `running` may not show.
  expect(turn).toMatch(/● idle.*● requires_action.*Allow once.*● done/s);
  expect(restart).toMatch(/SIGKILL.*● done, still unread.*whole: the same \d\d frames/s);
  expect(reading).toMatch(/What is here.*README\.md, main\.js.*The directory has 2 entries.*● idle$/s);
  expect([...readdirSync(temporary), ...readdirSync(box.home), ...readdirSync(box.cwd)]).toEqual([]);
});
