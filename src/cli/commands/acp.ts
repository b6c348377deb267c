import { serveEditor } from "../../endpoint/endpoint.js";
import { messageOf } from "../../protocol/errors.js";
import type { Launch } from "../../protocol/generated/types.js";
import { stripEscapes } from "../../protocol/text.js";
import { commandFor } from "../../supervisor/command.js";
import { Installs } from "../../supervisor/installs.js";
import { ensureDaemon } from "../daemon/connect.js";
import { launchFromHere } from "../daemon/launch.js";
import type { DataOption } from "../declare/shared.js";
import { knownEngines } from "../known-engines.js";
import { tell } from "../output/print.js";
import { stderrDestination } from "../serve/log.js";
import { dataDirectory } from "../settings.js";

/** Among the agent's arguments, it makes this command the agent itself, on this terminal. */
const SIGN_IN_MARK = "--acp-runtime-sign-in";

export interface AcpOptions extends DataOption {
  engines?: string;
  idleSeconds?: number;
  switchAccount?: boolean;
}

async function signIn(launch: Launch, options: AcpOptions): Promise<void> {
  const engines = knownEngines(options);
  const { file, args, env } = commandFor(launch, engines, {});
  const folder = engines.get(launch.engine)?.manifest?.folder;
  const release = folder === undefined ? undefined : new Installs(dataDirectory(options.data)).hold(folder);
  const { execa } = await import("execa");
  const { exitCode = 1 } = await execa(file, args, { env, extendEnv: false, stdio: "inherit", reject: false });
  process.exitCode = exitCode;
  await release?.();
}

export async function acp(engine: string, words: string[], options: AcpOptions): Promise<void> {
  const args = words.filter((word) => word !== SIGN_IN_MARK);
  const launch = { ...launchFromHere(engine, options.engines, options.idleSeconds), args, cwd: process.cwd() };
  if (options.switchAccount) launch.pinAccount = { ...launch.pinAccount, switchAccount: true };
  if (words.includes(SIGN_IN_MARK)) return signIn(launch, options);

  const { client, startedWith } = await ensureDaemon(dataDirectory(options.data));
  // Zed ends the job object of its agents when it closes, and lets no process leave that.
  if (startedWith && process.platform === "win32")
    tell("this daemon may end with the editor. To keep it, run `acp-runtime daemon start` before the editor starts");
  if (process.stdin.isTTY) tell("this command speaks ACP on stdin and stdout, for an editor; `run` is for people");
  const leaving = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.once(signal, () => leaving.abort());
  const log = stderrDestination();
  try {
    await serveEditor(client, {
      launch,
      input: process.stdin,
      output: process.stdout,
      signInArgs: process.argv.includes("--") ? [SIGN_IN_MARK] : ["--", SIGN_IN_MARK],
      onAgentLog: (line) => log.write(`${stripEscapes(line)}\n`),
      signal: leaving.signal,
    });
  } catch (error) {
    tell(messageOf(error));
    process.exitCode = 1;
  }
  // Waiting for the event loop to empty would also wait for an editor that no longer reads.
  process.exit();
}
