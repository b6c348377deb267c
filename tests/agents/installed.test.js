// Real packages through `engines add`. These two keep their program in an optional dependency for each platform.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { BIN, createSandbox } from "../support/index.js";
import { CATALOG } from "./harness/catalog.js";
import { selectedAgents, setUpAgents } from "./harness/index.js";

test.for(["copilot", "cline"])("%s is installed by its id, and asks before a tool call", async (id, { skip }) => {
  skip(!selectedAgents().includes(id), "it is not selected");
  const box = createSandbox();
  const { package: name, version } = CATALOG[id];
  const registry = join(box.dir, "registry.json");
  const distribution = { npx: { package: `${name}@${version}`, args: ["--acp"] } };
  writeFileSync(registry, JSON.stringify({ agents: [{ id, version, distribution }] }));
  // Outside the sandbox, for npm's own configuration and cache. Nothing of the package runs here.
  await execa(process.execPath, [BIN, "engines", "add", id, `--registry=${registry}`, `--data=${box.data}`], {
    env: { npm_config_ignore_scripts: "true", npm_config_prefer_offline: "true" },
  });

  const { model, env } = await setUpAgents(box, id);
  for (const approve of ["none", "all"]) {
    const [{ text }] = model.prompt(`Make a file, with ${approve} approved.`, { run: "touch made", say: "Settled." });
    const { code, stderr } = await box.cli(["run", `--engine=${id}`, `--approve=${approve}`, text], {
      env: { ...env, PATH: process.env.PATH },
    });
    expect([code, existsSync(join(box.cwd, "made"))], stderr).toEqual([0, approve === "all"]);
  }
});
