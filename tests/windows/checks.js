// What only Windows can show. On node:test, so that Windows Node alone can run it, as under Wine.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createConnection } from "node:net";
import { userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { connect, spawnRuntime } from "acp-runtime/client";
import { onLines, steps } from "../support/frames.js";
import { BIN, Sandbox, SCRIPTED_AGENT } from "../support/sandbox.js";
import { isRunning, waitFor, waitUntilGone } from "../support/wait.js";

const EDITOR = fileURLToPath(new URL("editor.js", import.meta.url));
const SIDECAR = fileURLToPath(new URL("../../sidecar/", import.meta.url));
const CLIENT = fileURLToPath(new URL("../../dist/client.cjs", import.meta.url));
const IS_WINE = Boolean(process.env.WINEPREFIX);
const MIB = 1024 * 1024;

function check(name, body, { skip } = {}) {
  test(name, { skip, timeout: 180_000 }, async () => {
    const box = new Sandbox();
    try {
      await body(box);
    } finally {
      await box.close();
    }
  });
}

/** Installs the scripted agent as npm would, and gives the environment that finds it. Its root is cmd.exe. */
function installShim(box) {
  writeFileSync(join(box.home, "shimmed.cmd"), `@node "${SCRIPTED_AGENT}" "--dir=${box.agentDir}"\r\n`);
  box.engines.shimmed = { command: "shimmed" };
  return { PATH: [box.home, dirname(process.execPath)].join(delimiter) };
}

async function agentWithChild(box) {
  const host = await box.runtime({ env: installShim(box) });
  const session = await host.startSession("shimmed");
  const { pid } = await host.call("acpRequest", { agentId: session.agentId, method: "_scripted/process", params: {} });
  await host.prompt(session, { child: { ownGroup: true, ignoreSignals: true } });
  return { host, session, agentPid: pid, child: await box.child() };
}

check("a reader follows a journal that grows", async (box) => {
  const host = await box.runtime({ validate: false });
  const session = await host.startSession("v1");
  const source = `import { openJournal } from ${JSON.stringify(new URL("../../dist/journal.js", import.meta.url))};
    console.log("open");
    for await (const frame of openJournal().tail(${JSON.stringify(session.sessionId)}))
      if (JSON.stringify(frame).includes("end_turn")) console.log("turn");`;
  const reader = box.spawn(["-e", source], { program: "--input-type=module" });
  let output = "";
  reader.stdout.on("data", (chunk) => (output += chunk));
  const hasRead = (turns) => output.split("turn").length > turns || reader.exitCode !== null;
  await waitFor(() => output, "the reader");
  const size = () => statSync(join(box.data, "data.mdb")).size;
  assert.ok(size() <= MIB);
  for (let turns = 1; size() < 32 * MIB; turns++) {
    await host.prompt(session, { say: Array.from({ length: 4000 }, () => randomUUID()).join() });
    await waitFor(() => hasRead(turns), `turn ${turns} in the reader`);
    assert.equal(reader.exitCode, null);
  }
});

check("a reader commits nothing", async (box) => {
  await box.cli(["run", "--engine=v1", "hello"]);
  const metaPages = () => readFileSync(join(box.data, "data.mdb")).subarray(0, 8192);
  const before = metaPages();
  assert.match((await box.cli(["sessions"])).stdout, /v1/);
  assert.equal((await box.cli(["verify"])).code, 0);
  assert.ok(metaPages().equals(before));
});

check("a new child does not survive a kill of its agent, and a bystander does", async (box) => {
  const bystander = box.spawn(["setInterval(() => {}, 1000)"], { program: "-e" });
  const { host, agentPid, child } = await agentWithChild(box);
  process.kill(agentPid, "SIGKILL");
  await host.event("exit");
  assert.deepEqual([isRunning(child.pid), isRunning(bystander.pid)], [false, true]);
});

check("a new child does not survive a kill of the runtime", async (box) => {
  const { host, agentPid, child } = await agentWithChild(box);
  await host.kill();
  await waitUntilGone(agentPid, child.pid);
});

async function reportsPort(box) {
  const { host, session, child } = await agentWithChild(box);
  const ports = async () => (await host.runState(session.sessionId)).listeningPorts;
  await waitFor(async () => (await ports()).includes(child.port), "the child's port");
}

check("a child's port is reported", reportsPort, { skip: IS_WINE && "Wine gives 0 as the pid of a listener" });

check("a stop ends the child", async (box) => {
  const { host, session, agentPid, child } = await agentWithChild(box);
  await host.call("stop", { agentId: session.agentId });
  await host.event("exit");
  assert.deepEqual([agentPid, child.pid].filter(isRunning), []);
});

const ignoresProjectFile = (name) => async (box) => {
  const trace = join(box.dir, "ran");
  writeFileSync(join(box.cwd, name), `@echo ran> "${trace}"\r\n`);
  const host = await box.runtime({ env: installShim(box) });
  await host.startSession("shimmed").finally(() => assert.equal(existsSync(trace), false));
};

check("a project's file does not stand in for an engine", ignoresProjectFile("shimmed.cmd"));

check("a project's file does not stand in for an engine's node", ignoresProjectFile("node.cmd"), {
  skip: IS_WINE && "Wine's cmd.exe ignores NoDefaultCurrentDirectoryInExePath",
});

async function daemonOf(box) {
  return JSON.parse((await box.cli(["daemon", "status", "--json"])).stdout);
}

check("the daemon's pipe serves the library and the commands, and nobody without its secret", async (box) => {
  box.defer(() => box.cli(["daemon", "stop"]));
  const url = (await box.cli(["daemon", "start"])).stdout.trim();
  const client = await connect(url.toUpperCase().replace("UNIX", "unix"), { reconnect: false });
  box.defer(() => client.close());
  const { socket, pid } = await daemonOf(box);
  assert.equal(client.info.pid, pid);
  const silent = text(createConnection(socket));
  assert.equal((await box.cli(["run", "--engine=v1", "--detach", "hello"])).code, 0);
  const unproven = createConnection(socket);
  unproven.write('{"id":1,"method":"info"}\n');
  for (const heard of [await text(unproven), await silent])
    assert.equal(JSON.parse(heard).error.data.reason, "secret_required");
});

check("a host without the library finds the secret as the docs say", async (box) => {
  const name = `App-${randomUUID()}`;
  const host = await box.runtime({ listen: [`unix://\\\\.\\pipe\\${name}`] });
  const digest = createHash("sha256").update(name.toLowerCase()).digest("hex");
  const [secret] = readFileSync(join(userInfo().homedir, ".acp-runtime", "pipes", digest), "utf8").split("\n");
  const socket = createConnection(host.path);
  box.defer(() => socket.destroy());
  socket.write(`${secret}\n{"id":1,"method":"info"}\n`);
  const frames = [];
  onLines(socket, (line) => frames.push(JSON.parse(line)));
  assert.equal((await waitFor(() => frames[0])).result.pid, host.child.pid);
});

check("a host that starts itself in place of the runtime is told so, and starts no third", async (box) => {
  const program = join(box.cwd, "host.cjs");
  writeFileSync(
    program,
    `require("node:fs").appendFileSync("starts", "x");
    require(${JSON.stringify(CLIENT)}).spawnRuntime({ command: [process.execPath, __filename] })
      .catch(({ message }) => console.log(message));`,
  );
  assert.match((await box.cli([], { program })).stdout, /is the host itself/);
  assert.equal(readFileSync(join(box.cwd, "starts"), "utf8"), "xx");
});

async function promptOn(box, engine, prompt, options) {
  const runtime = await spawnRuntime({ ...options, env: box.env(options.env) });
  box.defer(() => runtime.close());
  const onPermission = (request) => request.options[0].optionId;
  const session = await runtime.startSession({ engine, cwd: box.cwd, onPermission });
  return { runtime, ...(await session.prompt(prompt)) };
}

check("ELECTRON_RUN_AS_NODE does not reach an agent, however it is spelled", async (box) => {
  for (const name of ["ELECTRON_RUN_AS_NODE", "Electron_Run_As_Node"]) {
    const asking = steps({ sayEnv: "ELECTRON_RUN_AS_NODE" });
    const { runtime, output } = await promptOn(box, "v1", asking, { env: { [name]: "1" } });
    assert.equal(output, "(unset)");
    await runtime.close();
  }
});

/** The executable of `npm run build:sidecar`, alone in a folder and with no Node on the PATH. */
function shipped(box, env) {
  const folder = box.mkdir("app");
  const executable = join(folder, "renamed.exe");
  copyFileSync(join(SIDECAR, "acp-runtime.exe"), executable);
  return { command: [executable], env: { PATH: folder, LOCALAPPDATA: join(box.dir, "local"), ...env } };
}

check("the executable runs the demo agent, and a kill leaves no child", async (box) => {
  const { runtime, output } = await promptOn(box, "demo", "hello", shipped(box));
  assert.match(output, /The directory has/);
  assert.match(String(readdirSync(join(box.dir, "local/acp-runtime/Cache"))), /koffi/);
  const session = await runtime.startSession({ engine: "v1", cwd: box.cwd });
  await session.prompt(steps({ child: { ownGroup: true } }));
  process.kill(runtime.info.pid, "SIGKILL");
  await waitUntilGone((await box.child()).pid);
});

check("with its addons shipped beside it, the executable unpacks nothing", async (box) => {
  const env = {
    ACP_RUNTIME_LMDB_ADDON: join(SIDECAR, "lmdb.node"),
    ACP_RUNTIME_KOFFI_ADDON: join(SIDECAR, "koffi.node"),
  };
  await promptOn(box, "demo", "hello", shipped(box, env));
  assert.equal(existsSync(join(box.dir, "local/acp-runtime/Cache")), false);
});

check("without koffi no agent starts, and the way out is named", async (box) => {
  const options = shipped(box, { ACP_RUNTIME_KOFFI_ADDON: join(box.dir, "gone.node") });
  await assert.rejects(promptOn(box, "demo", "hello", options), /cannot load koffi.*ACP_RUNTIME_KOFFI_ADDON/);
});

/** Opens an editor on `acp`, and closes it. Gives the daemon's pid meanwhile, and what the command told the editor. */
async function useEditor(box) {
  const editor = box.spawn([BIN, "acp", "v1"], { program: EDITOR });
  const told = text(editor.stderr);
  editor.stdin.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } })}\n`,
  );
  await once(editor.stdout, "data");
  const { pid } = await daemonOf(box);
  editor.stdin.end();
  await editor.exited;
  return { pid, told: await told };
}

check("a daemon that an editor starts ends with its job, and says how to keep it", async (box) => {
  box.defer(() => box.cli(["daemon", "stop"]));
  const { pid, told } = await useEditor(box);
  assert.match(told, /daemon start/);
  await waitUntilGone(pid);
});

check("a daemon that was started first outlives the editor's job", async (box) => {
  box.defer(() => box.cli(["daemon", "stop"]));
  await box.cli(["daemon", "start"]);
  const { pid } = await useEditor(box);
  assert.equal((await daemonOf(box)).pid, pid);
});
