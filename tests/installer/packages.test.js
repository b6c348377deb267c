// The real npm and uv, against a package index on loopback.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { waitFor, waitUntilGone } from "../support/index.js";
import { tarGz, zip } from "./archives.js";
import { agentScript, closedUrl, Registry } from "./registry.js";

describe("npx", () => {
  async function open() {
    const registry = await Registry.open();
    const env = { npm_config_registry: registry.url };
    function serve(name, fields, files = {}) {
      const manifest = { name, version: "1.0.0", ...fields };
      const contents = Object.entries({ ...files, "package.json": JSON.stringify(manifest) });
      const tarball = tarGz(contents.map(([path, content]) => ({ path: `package/${path}`, content })));
      const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
      const dist = { tarball: `${registry.url}/${name}.tgz`, integrity };
      registry.routes.set(`/${name}.tgz`, tarball);
      registry.routes.set(`/${name}`, JSON.stringify({ name, versions: { "1.0.0": { ...manifest, dist } } }));
    }
    registry.publish({ npx: { package: "@acme/agent@1.0.0", args: registry.box.engine().args } });
    return { registry, env, serve };
  }

  test("installs the command that npx would run, which then starts without the index", async () => {
    const { registry, env, serve } = await open();
    const files = { "other.sh": agentScript("other"), "main.sh": agentScript("main") };
    serve("@acme/agent", { bin: { aaa: "other.sh", agent: "main.sh" } }, files);
    expect(await registry.add({ env })).toMatchObject({ distribution: "npx", stderr: "" });
    registry.routes.clear();
    expect(await registry.variable()).toBe("main");
  });

  test("names a package that is missing, has no command, or is not a package's name", async () => {
    const { registry, env, serve } = await open();
    expect(await registry.refusal({ env })).toMatch(/npm failed \(exit code 1\):.*E404/s);
    serve("@acme/agent", {});
    expect(await registry.refusal({ env })).toContain("has no single command");
    for (const specifier of ["--global", "acme@file:../..", "../acme"]) {
      registry.publish({ npx: { package: specifier } });
      expect(await registry.refusal({ env })).toContain("must be a package's name and version");
    }
  });

  test("says that there is no network, without npm's stack", async () => {
    const { registry } = await open();
    const message = await registry.refusal({ env: { npm_config_registry: await closedUrl() } });
    expect(message).toMatch(/request to \S+ failed, reason: connect ECONNREFUSED/);
    expect(message).not.toMatch(/ at \S+ \(|[{}]/);
  });

  test("installs nothing if npm could not fetch the build for this platform", async () => {
    const { registry, env, serve } = await open();
    const optionalDependencies = { "agent-here": "1.0.0", "agent-elsewhere": "1.0.0" };
    serve("@acme/agent", { bin: { acme: "main.sh" }, optionalDependencies }, { "main.sh": agentScript() });
    const serveBuild = (name, os) => serve(name, { os: [os], cpu: [process.arch] });
    serveBuild("agent-elsewhere", "aix");
    serveBuild("agent-here", process.platform);
    registry.routes.set("/agent-here.tgz", (response) => response.destroy());
    expect(await registry.refusal({ env })).toContain('could not install "agent-here"');
    serveBuild("agent-here", process.platform);
    await registry.add({ env });
  });

  test("an install script does not outlive a command that is killed", async () => {
    const { registry, env, serve } = await open();
    const pidFile = join(registry.box.dir, "pids");
    serve("@acme/agent", { scripts: { postinstall: `echo $$ $PPID > "${pidFile}"; exec sleep 300` } });
    const child = registry.box.spawn(registry.addArgs(), { env });
    const pids = await waitFor(() => existsSync(pidFile) && readFileSync(pidFile, "utf8").match(/\d+/g));
    child.kill("SIGKILL");
    await waitUntilGone(...pids.map(Number));
    expect(registry.stored("installed")).toEqual([]);
  });
});

const hasUv = spawnSync("uv", ["python", "find", "--no-python-downloads"]).status === 0;

test.runIf(hasUv)("uvx installs a wheel in an environment of its own", async () => {
  const registry = await Registry.open();
  const env = { UV_DEFAULT_INDEX: `${registry.url}/simple`, UV_PYTHON_DOWNLOADS: "never" };
  const main = `os.execve(${JSON.stringify(process.execPath)}, ["node", *sys.argv[1:]], {"BUILD": sys.prefix})`;
  const info = "acme_agent-1.0.0.dist-info";
  const wheel = zip([
    { path: "acme_agent.py", content: `import os, sys\ndef main(): ${main}\n` },
    { path: `${info}/METADATA`, content: "Metadata-Version: 2.1\nName: acme-agent\nVersion: 1.0.0\n" },
    { path: `${info}/WHEEL`, content: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n" },
    { path: `${info}/entry_points.txt`, content: "[console_scripts]\naaa = sys:exit\nacme-agent = acme_agent:main\n" },
    { path: `${info}/RECORD` },
  ]);
  const file = "acme_agent-1.0.0-py3-none-any.whl";
  registry.routes.set(`/${file}`, wheel);
  registry.routes.set("/simple/acme-agent/", (response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${file}">${file}</a>`),
  );
  for (const specifier of ["acme-agent==1.0.0", "Acme_Agent@1.0.0"]) {
    registry.publish({ uvx: { package: specifier, args: registry.box.engine().args } });
    expect(await registry.add({ env })).toMatchObject({ distribution: "uvx" });
  }
  registry.publish({ uvx: { package: "acme-agent==2.0.0" } });
  expect(await registry.refusal({ env })).toMatch(/uv failed.*acme-agent==2\.0\.0/s);
  const offline = { ...env, UV_DEFAULT_INDEX: await closedUrl() };
  expect(await registry.refusal({ env: offline })).toMatch(/after 1 retry.*refused/s);
  registry.routes.clear();
  expect(await registry.variable()).toContain(join(registry.box.data, "engines", "files"));
});
