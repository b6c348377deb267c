import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadEngines } from "../../src/supervisor/engines.js";
import { Supervisor } from "../../src/supervisor/supervisor.js";
import { createSandbox, waitFor } from "../support/index.js";

const watchdogCommand = [process.execPath, fileURLToPath(new URL("../../dist/watchdog.js", import.meta.url))];
const SHELLS = { sh: { command: "sh", args: ["-c"] }, node: { command: process.execPath, args: ["-e"] } };

/** A supervisor whose engines `sh` and `node` run a script. What it launches is stopped when the test ends. */
export function createSupervisor({ box = createSandbox(), engines, ...options } = {}) {
  const leaseFile = options.leaseFile ?? join(box.dir, "leases.json");
  const logged = [];
  const record = (fields, message) => logged.push({ ...fields, message });
  const supervisor = new Supervisor({
    engines: loadEngines({ json: JSON.stringify({ ...SHELLS, ...engines }) }),
    baseEnv: { PATH: process.env.PATH },
    privateFiles: [],
    log: { debug: record, info: record, warn: record, error: record },
    watchdogCommand,
    ...options,
    leaseFile,
  });
  box.defer(() => supervisor.close());

  function launch(engine, script, rest) {
    const seen = { stdout: "", stderr: "", faults: [], deaths: [], exits: [], portChanges: 0 };
    const agent = supervisor.launch(
      { engine, args: script === undefined ? [] : [script], cwd: box.cwd, ...rest },
      {
        onStdout: (chunk) => (seen.stdout += chunk),
        onStderr: (chunk) => (seen.stderr += chunk),
        onFault: (problem) => seen.faults.push(problem),
        onDeath: () => seen.deaths.push(seen.stdout),
        onExit: (status) => seen.exits.push({ ...status, stdout: seen.stdout, stderr: seen.stderr }),
        onPorts: () => seen.portChanges++,
      },
    );
    const exit = () => waitFor(() => seen.exits[0], "the exit");
    const lines = () => seen.stdout.split("\n").slice(0, -1);
    /** The first `count` lines of its output, as numbers. */
    const numbers = (count) => waitFor(() => lines().length >= count && lines().slice(0, count).map(Number), "output");
    box.defer(() => {
      agent.stop();
      return agent.spawned.then(exit, () => {});
    });
    return Object.assign(agent, { seen, exit, numbers });
  }
  return { box, supervisor, launch, leaseFile, logged };
}
