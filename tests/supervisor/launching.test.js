import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openDatabase } from "../../src/journal/database.js";
import { createSandbox, failureOf, IS_LINUX, openFilesOf, waitFor } from "../support/index.js";
import { createSupervisor } from "./harness.js";

const PRINT_ENV = "console.log(JSON.stringify(process.env))";
const refusalOf = (launch) => failureOf((async () => launch().spawned)());

describe.runIf(IS_LINUX)("launching", () => {
  test("the environment is the base and the engine's, less envRemove, plus env", async () => {
    const engines = {
      mine: { command: process.execPath, args: ["-e"], env: { B: "engine", C: "engine", D: "engine" } },
    };
    const { launch } = createSupervisor({ engines, baseEnv: { A: "base", B: "base", E: "base" } });
    const agent = launch("mine", PRINT_ENV, { envRemove: ["C", "D", "E"], env: { D: "launch" } });
    expect(agent.env).toEqual({ A: "base", B: "engine", D: "launch" });
    expect(JSON.parse((await agent.exit()).stdout)).toEqual(agent.env);
    const bare = launch("mine", PRINT_ENV, { inheritEnv: false });
    expect(JSON.parse((await bare.exit()).stdout)).toEqual(engines.mine.env);
    const standIn = launch("mine", PRINT_ENV, { inheritEnv: false, env: { B: "host", F: "host" } });
    expect(JSON.parse((await standIn.exit()).stdout)).toEqual({ ...engines.mine.env, F: "host" });
  });

  test("the command is looked for on the launch's PATH, and runs in its directory", async () => {
    const { box, launch, supervisor } = createSupervisor({ engines: { mine: { command: "my-agent" } } });
    writeFileSync(join(box.home, "my-agent"), "#!/bin/sh\npwd", { mode: 0o755 });
    expect(supervisor.engines()).toEqual(
      expect.arrayContaining([
        { engine: "mine", available: false },
        { engine: "sh", available: true },
      ]),
    );
    const { stdout } = await launch("mine", undefined, { env: { PATH: box.home } }).exit();
    expect(stdout).toBe(`${box.cwd}\n`);
  });

  test("what calls Windows is not loaded", async () => {
    const host = await createSandbox().runtime();
    await host.startSession("v1");
    const mapped = readFileSync(`/proc/${host.child.pid}/maps`, "utf8");
    expect([mapped.includes("lmdb"), mapped.includes("koffi")]).toEqual([true, false]);
  });

  test("an empty entry of the PATH does not stand for the current directory", async () => {
    const box = createSandbox();
    box.engines.mine = { command: "my-agent" };
    writeFileSync(join(box.cwd, "my-agent"), "#!/bin/sh\n", { mode: 0o755 });
    const host = await box.runtime({ env: { PATH: `:${box.home}:` } });
    const start = host.call("start", { agentId: "a", launch: { engine: "mine" } });
    expect((await failureOf(start)).data.reason).toBe("command_not_found");
  });

  test.each([
    ["unknown_engine", /unknown engine constructor.*claude, codex/, "constructor", {}],
    ["command_not_found", /command sh .*\/nowhere/, "sh", { env: { PATH: "/nowhere", KEY: "hush" } }],
    ["spawn_failed", /directory \/nowhere does not exist/, "sh", { cwd: "/nowhere" }],
    ["spawn_failed", /args holds a NUL/, "sh", { args: ["hush\0"] }],
    ["spawn_failed", /env holds a NUL/, "sh", { env: { KEY: "hush\0" } }],
    ["spawn_failed", /too large/, "sh", { args: ["hush".repeat(4_000_000)] }],
  ])("%s: %s, with no argument or variable in it", async (reason, message, engine, rest) => {
    const { launch, logged } = createSupervisor();
    const error = await refusalOf(() => launch(engine, "hush", rest));
    expect(error).toMatchObject({ reason, message: expect.stringMatching(message) });
    expect(JSON.stringify([error, logged])).not.toContain("hush");
  });

  test("a script whose interpreter is missing fails its spawn and reports no exit", async () => {
    const box = createSandbox();
    const command = join(box.home, "agent");
    writeFileSync(command, "#!/nowhere/python\n", { mode: 0o755 });
    const { launch } = createSupervisor({ box, engines: { mine: { command } } });
    const agent = launch("mine");
    agent.write("unheard\n");
    expect((await failureOf(agent.spawned)).message).toMatch(/interpreter/);
    await launch("sh", "true").exit();
    expect(agent.seen.exits).toEqual([]);
  });

  test("a lease file that cannot be written fails no launch", async () => {
    const leaseFile = join(createSandbox().dir, "leases.json");
    mkdirSync(leaseFile);
    expect(await createSupervisor({ leaseFile }).launch("sh", "exit 5").exit()).toMatchObject({ code: 5 });
  });

  test("LMDB's descriptor reaches an agent unless the file is named as private", async () => {
    const box = createSandbox();
    const database = openDatabase(box.data, { noSubdir: false });
    box.defer(() => database.close());
    async function inherited(privateFiles) {
      const agent = createSupervisor({ box, privateFiles }).launch("sh", "echo $$; read line");
      return openFilesOf(await agent.numbers(1)).filter((path) => path.startsWith(box.data));
    }
    expect(await inherited([join(box.data, "data.mdb"), join(box.data, "absent")])).toEqual([]);
    expect(await inherited([])).toEqual([join(box.data, "data.mdb")]);
  });

  test("ports, memory and load are those of the whole tree", async () => {
    const script = `const ballast = Buffer.alloc(100e6, 1);
      const server = net.createServer().listen(0, '127.0.0.1', () => console.log(server.address().port));
      process.stdin.on('data', () => server.close()).on('end', process.exit);
      setInterval(() => require('crypto').createHash('md5').update(ballast.subarray(0, 5e6)), 50)`;
    const env = { NODE: process.execPath, SCRIPT: script };
    const agent = createSupervisor().launch("sh", 'read line; "$NODE" -e "$SCRIPT"; exit', { env });
    agent.beginWork();
    agent.write("listen\n");
    const ports = await agent.numbers(1);
    await waitFor(() => agent.seen.portChanges === 1);
    expect(agent.ports).toEqual(ports);
    const { cpu, memMb } = await agent.measure();
    expect([cpu > 1, cpu < 400, memMb > 100, memMb < 400]).toEqual([true, true, true, true]);
    agent.write("close\n");
    await waitFor(() => agent.seen.portChanges === 2);
    expect(agent.ports).toEqual([]);
  });
});
