import { constants } from "node:os";
import { addAgent, removeAgent } from "../../installer/installer.js";
import type { Job } from "../../installer/job.js";
import { DEFAULT_REGISTRY } from "../../installer/registry.js";
import { locateEngine } from "../../supervisor/command.js";
import { Installs } from "../../supervisor/installs.js";
import type { JsonOptions } from "../declare/shared.js";
import { knownEngines } from "../known-engines.js";
import { byteSize } from "../output/format.js";
import { print, printJson, printLines, tell } from "../output/print.js";
import { StatusLine } from "../output/status-line.js";
import { table } from "../output/table.js";
import { dataDirectory, environmentForAgents } from "../settings.js";
import { UsageError } from "../usage-error.js";

const DEFAULT_TIMEOUT_MS = 30_000;
const MAX_TIMEOUT_MS = 3_600_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface ListOptions extends JsonOptions {
  engines?: string;
}

export interface AddOptions extends JsonOptions {
  registry?: string;
  timeout?: number;
}

export async function list(options: ListOptions): Promise<void> {
  for (const problem of new Installs(dataDirectory(options.data)).read().problems) tell(problem);
  const rows = Array.from(knownEngines(options), ([name, engine]) => ({
    engine: name,
    source: engine.manifest ? "installed" : engine.isBuiltIn ? "built-in" : "configured",
    version: engine.manifest?.version ?? null,
    available: locateEngine(name, engine, environmentForAgents()).path !== undefined,
    // Without its arguments, which may hold a key.
    command: engine.command,
  }));
  if (options.json) return printJson(rows);
  await printLines(
    table(
      [
        { heading: "ENGINE", text: (row) => row.engine },
        { heading: "SOURCE", text: (row) => row.source },
        { heading: "VERSION", text: (row) => row.version ?? "-" },
        {
          heading: "FOUND",
          text: (row) => (row.available ? "yes" : "no"),
          style: (row) => (row.available ? "green" : "dim"),
        },
        { heading: "COMMAND", text: (row) => row.command },
      ],
      rows,
    ),
  );
}

/** The first signal has the work undone, and ends the command. A second ends it at once. */
async function runJob<Result>(timeoutMs: number, work: (job: Job) => Promise<Result>): Promise<Result> {
  const interruption = new AbortController();
  const interrupt = (signal: (typeof SIGNALS)[number]): void => interruption.abort(128 + constants.signals[signal]);
  for (const signal of SIGNALS) process.once(signal, interrupt);
  const { signal } = interruption;
  try {
    using status = new StatusLine();
    const report: Job["report"] = (step, bytes, total) =>
      status.show(bytes === undefined ? step : `${step}: ${byteSize(bytes)}${total ? ` of ${byteSize(total)}` : ""}`);
    return await work({ signal, timeoutMs, env: environmentForAgents(), report });
  } catch (error) {
    if (!signal.aborted) throw error;
    tell("interrupted; nothing was changed");
    process.exit(signal.reason as number);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

export async function add(id: string, options: AddOptions): Promise<void> {
  const { registry = DEFAULT_REGISTRY, timeout = DEFAULT_TIMEOUT_MS } = options;
  if (registry === "") throw new UsageError("--registry needs a URL or a file");
  if (timeout < 1 || timeout > MAX_TIMEOUT_MS) throw new UsageError("--timeout must be between 1ms and 1h");
  const installs = new Installs(dataDirectory(options.data));
  const configured = knownEngines({ data: options.data }).get(id);
  const added = await runJob(timeout, (job) => addAgent(installs, id, registry, job));
  if (added.distribution === "binary" && added.sha256 === null) {
    tell(`the registry gives no sha256 for ${id}, so its download was not checked`);
  }
  if (configured && !configured.isBuiltIn && !configured.manifest) {
    tell(`your configured engine ${id} outranks the installed one`);
  }
  if (options.json) return printJson(added);
  const replacing = added.previousVersion === null ? "" : ` in place of ${added.previousVersion}`;
  await print(`Installed ${id} ${added.version}${replacing}. Try: acp-runtime run --engine ${id} hello\n`);
}

export async function remove(id: string, options: JsonOptions): Promise<void> {
  const installs = new Installs(dataDirectory(options.data));
  const removed = await runJob(DEFAULT_TIMEOUT_MS, (job) => removeAgent(installs, id, job));
  if (options.json) return printJson(removed);
  await print(
    `Removed ${id}.${removed.isInUse ? " Its files go when the last agent that runs from them stops." : ""}\n`,
  );
}
