import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { WebSocket } from "ws";
import { onLines, parseLines } from "./frames.js";
import { Host } from "./host.js";
import { commandOf } from "./processes.js";
import { waitFor } from "./wait.js";

export const BIN = fileURLToPath(new URL("../../bin/acp-runtime.js", import.meta.url));
export const SCRIPTED_AGENT = fileURLToPath(new URL("agent/main.js", import.meta.url));
export const TOKEN = "sandbox-token-with-full-access";
export const READ_TOKEN = "sandbox-token-for-reading-only";
const EXIT_GRACE_MS = 10_000;
const STDERR_TAIL_CHARACTERS = 64 * 1024;

/** A temporary directory and all that a test starts in it. `close` ends it all, and throws on a schema violation. */
export class Sandbox {
  dir = realpathSync(mkdtempSync(join(tmpdir(), "acp-test-")));
  data = join(this.dir, "data");
  cwd = this.mkdir("project");
  home = this.mkdir("home");
  agentDir = this.mkdir("agent");
  engines = {
    v1: this.engine(),
    v2: this.engine({ protocol: 2 }),
    steerable: this.engine({ protocol: 2, steering: true }),
    amnesiac: this.engine({ reopen: [] }),
  };
  #cleanups = [];
  #hosts = [];

  mkdir(...parts) {
    const path = join(this.dir, ...parts);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** An entry for `engines` that launches the scripted agent. */
  engine({ protocol = 1, reopen = ["load", "resume", "fork"], steering = false, signIn = "never", on = {} } = {}) {
    const flags = { protocol, reopen, signIn, dir: this.agentDir, on: JSON.stringify(on) };
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    return { command: process.execPath, args: [SCRIPTED_AGENT, ...args, ...(steering ? ["--steering"] : [])] };
  }

  /** Nothing is inherited but PATH. A value of `undefined` in `overrides` removes a variable. */
  env(overrides) {
    return {
      PATH: process.env.PATH,
      HOME: this.home,
      ACP_RUNTIME_DATA: this.data,
      ACP_RUNTIME_ENGINES: JSON.stringify(this.engines),
      ACP_RUNTIME_TOKEN: TOKEN,
      ACP_RUNTIME_READ_TOKEN: READ_TOKEN,
      ...overrides,
    };
  }

  /** Lets programs in the sandbox import this package by its name. */
  installPackage() {
    symlinkSync(join(BIN, "../.."), join(this.mkdir("node_modules"), "acp-runtime"));
  }

  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  /** Starts the command line, or another `program`. The child has `exited`, a promise of `{code, signal}`. */
  spawn(args, { env, cwd = this.cwd, program = BIN } = {}) {
    const child = spawn(process.execPath, [program, ...args], { cwd, env: this.env(env) });
    child.exited = once(child, "exit").then(([code, signal]) => ({ code, signal }));
    child.stdin.on("error", () => {});
    this.defer(async () => {
      const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
      child.stdout.resume();
      child.kill();
      await child.exited;
      clearTimeout(deadline);
      for (const pipe of child.stdio) pipe.destroy();
    });
    return child;
  }

  async cli(args, { input, ...options } = {}) {
    const child = this.spawn(args, options);
    child.stdin.end(input);
    const [stdout, stderr, status] = await Promise.all([readText(child.stdout), readText(child.stderr), child.exited]);
    return { ...status, stdout, stderr };
  }

  /** A runtime on stdio, ready, with the listeners in `listen` (`ws`, `unix` or URLs) beside it. */
  async runtime({ listen = [], args = [], env, ...hostOptions } = {}) {
    const shorthands = { ws: "ws://127.0.0.1:0", unix: `unix://${join(this.dir, "runtime.sock")}` };
    const urls = listen.length > 0 ? ["stdio://", ...listen.map((url) => shorthands[url] ?? url)] : [];
    const child = this.spawn(["serve", ...urls.map((url) => `--listen=${url}`), ...args], { env });
    const host = Object.assign(this.#lineHost(child.stdout, child.stdin, hostOptions), { child, stderr: "" });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      host.stderr = (host.stderr + text).slice(-STDERR_TAIL_CHARACTERS);
    });
    child.on("close", (code, signal) => host.onClosed(`the runtime ended (${signal ?? code})\n${host.stderr}`));
    host.kill = (signal = "SIGKILL") => {
      child.kill(signal);
      return child.exited;
    };
    await host.event("ready", (_, index) => index === listen.length);
    for (const { url, path } of host.eventsOf("ready")) Object.assign(host, url && { url }, path && { path });
    return host;
  }

  /** A host on a WebSocket URL, or on the path of a unix socket. */
  async connect(address, { token = TOKEN, ...hostOptions } = {}) {
    const web = /^wss?:/.test(address);
    const socket = web
      ? new WebSocket(address, ["alwith-runtime-v1", `alwith-auth.${token}`])
      : createConnection(address);
    const host = web
      ? this.#host((line) => socket.send(line), hostOptions)
      : this.#lineHost(socket, socket, hostOptions);
    socket.on("message", (data) => host.onLine(data.toString()));
    socket.on("error", () => {}).on("close", (code) => host.onClosed(`the connection closed (${code})`));
    host.disconnect = () => (web ? socket.terminate() : socket.destroy());
    this.defer(host.disconnect);
    await once(socket, web ? "open" : "connect");
    return Object.assign(host, { socket });
  }

  #host(writeLine, options) {
    this.#hosts.push(new Host(writeLine, { cwd: this.cwd, ...options }));
    return this.#hosts.at(-1);
  }

  #lineHost(input, output, options) {
    const host = this.#host((line) => output.write(`${line}\n`), options);
    onLines(input, (line) => host.onLine(line));
    return host;
  }

  /** A place where the scripted agent waits: put `step` in a prompt. Once open it stays open. */
  gate(name = "gate") {
    return {
      step: { gate: name },
      reached: () => waitFor(() => existsSync(join(this.agentDir, `${name}.reached`)), `an agent at the gate ${name}`),
      open: () => writeFileSync(join(this.agentDir, `${name}.open`), ""),
    };
  }

  /** The messages that scripted agents have read so far. */
  received(method) {
    return this.#agentLog("received").filter((message) => method === undefined || message.method === method);
  }

  /** `{pid, port}` of the process that a `child` step started. */
  child(name = "child") {
    return waitFor(() => this.#agentLog("children").find((child) => child.name === name), `the process ${name}`);
  }

  #agentLog(name) {
    const file = join(this.agentDir, `${name}.jsonl`);
    const text = existsSync(file) ? readFileSync(file, "utf8") : "";
    return parseLines(text.slice(0, text.lastIndexOf("\n") + 1));
  }

  async close() {
    while (this.#cleanups.length > 0) await this.#cleanups.pop()();
    // In a long run, the pid of one that has ended is given to a stranger.
    const isOurs = (pid) => commandOf(pid).includes(this.agentDir);
    for (const { pid } of this.#agentLog("children")) if (isOurs(pid)) process.kill(pid, "SIGKILL");
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 10 });
    const violations = new Set(this.#hosts.flatMap((host) => host.violations));
    if (violations.size > 0) throw new Error(`the runtime broke its protocol:\n${[...violations].join("\n")}`);
  }
}
