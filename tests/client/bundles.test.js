// The library as an app's bundler leaves it.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { BIN, createSandbox, READ_TOKEN } from "../support/index.js";
import { connectClient, spawnClient } from "./setup.js";

const IMPORTS = {
  import: 'import { connect, spawnRuntime } from "acp-runtime/client";',
  require: 'const { connect, spawnRuntime } = require("acp-runtime/client");',
};

const host = (options) => `
  spawnRuntime({ args: ["--listen=ws://127.0.0.1:0"], ...${JSON.stringify(options)} }).then(async (runtime) => {
    const remote = await connect(runtime.addresses[0], { token: process.env.ACP_RUNTIME_TOKEN });
    const session = await remote.startSession({ engine: "v1", cwd: "/" });
    console.log((await session.prompt("hi")).output);
    await remote.close();
    await runtime.close();
  });`;

async function bundle(source, format) {
  const box = createSandbox();
  box.installPackage();
  const program = join(box.dir, format === "cjs" ? "main.cjs" : "main.mjs");
  const stdin = { contents: source, resolveDir: box.dir };
  const { warnings } = await build({
    stdin,
    bundle: true,
    platform: "node",
    format,
    outfile: program,
    logLevel: "silent",
  });
  const uninstall = () => renameSync(join(box.dir, "node_modules"), join(box.dir, "gone"));
  return { box, program, warnings, uninstall, run: () => box.cli([], { program }) };
}

test.each([
  ["import", "esm"],
  ["import", "cjs"],
  ["require", "cjs"],
])("loaded by %s into a bundle in %s, it finds the runtime and runs a turn", async (how, format) => {
  const { run } = await bundle(IMPORTS[how] + host({}), format);
  expect(await run()).toMatchObject({ code: 0, stdout: "heard: hi\n" });
});

test("it is required with no bundler", async () => {
  const box = createSandbox();
  box.installPackage();
  const program = join(box.dir, "main.cjs");
  writeFileSync(program, IMPORTS.require + host({}));
  expect(await box.cli([], { program })).toMatchObject({ code: 0, stdout: "heard: hi\n" });
});

test("a bundle that has no package above it needs `command`, and says so", async () => {
  const [lost, told] = await Promise.all([
    bundle(IMPORTS.import + host({}), "cjs"),
    bundle(IMPORTS.import + host({ command: [process.execPath, BIN] }), "cjs"),
  ]);
  for (const app of [lost, told]) app.uninstall();
  expect((await lost.run()).stderr).toMatch(/cannot find the runtime from this bundle.*pass `command`/);
  expect((await told.run()).stdout).toBe("heard: hi\n");
});

test("a host that starts itself in place of the runtime is told so, and starts no third", async () => {
  const { run } = await bundle(
    `${IMPORTS.import}
    require("node:fs").appendFileSync("starts", "x");
    spawnRuntime({ command: [process.execPath, __filename] }).catch(({ message }) =>
      console.log(require("node:fs").readFileSync("starts", "utf8"), message));`,
    "cjs",
  );
  expect((await run()).stdout).toMatch(/^xx .*is the host itself, and was started in place of the runtime/s);
});

test("a sidecar's addresses are those of its listeners", async () => {
  const box = createSandbox();
  const path = join(box.dir, "runtime.sock");
  const sidecar = await spawnClient(box, { args: ["--listen=ws://127.0.0.1:0", `--listen=unix://${path}`] });
  expect([...sidecar.addresses].sort()).toEqual([
    `unix://${path}`,
    expect.stringMatching(/^ws:\/\/127\.0\.0\.1:[1-9]/),
  ]);
  for (const address of sidecar.addresses) {
    expect((await connectClient(box, address, { token: READ_TOKEN })).info.pid).toBe(sidecar.info.pid);
  }
});
