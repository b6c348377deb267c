// Finds the runtime that a sidecar is started from, and refuses to take the host's own program for Node.
import { createRequire } from "node:module";
import { messageOf } from "../../protocol/errors.js";

const WAY_OUT = "pass `command` to spawnRuntime, as docs/packaging.md in acp-runtime shows";

/** The script of this package's runtime, for a Node to run. From a bundle, the package must be installed above it. */
export function runtimePath(): string {
  try {
    // In a CommonJS bundle `import.meta` is empty.
    return createRequire(import.meta.url ?? __filename).resolve("acp-runtime/cli");
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    throw new Error(`cannot find the runtime from this bundle (${cause}); ${WAY_OUT}`);
  }
}

/**
 * An app that was compiled into one executable, or an Electron that will not run as Node, starts itself where it means
 * to start the runtime. That copy ends here, before it starts a third, and the first fails with this message.
 */
export function exitIfStartedAsRuntime(): void {
  const { argv, env, ppid, stderr } = process;
  if (env.ACP_RUNTIME_PARENT_PID !== String(ppid) || !argv.includes("serve") || !argv.includes("--listen=stdio://"))
    return;
  stderr.write(`${process.execPath} is the host itself, and was started in place of the runtime; ${WAY_OUT}\n`);
  process.exit(2);
}

/** The runtime on the Node that is running. */
export function defaultCommand(): [string, ...string[]] {
  if (process.getBuiltinModule?.("node:sea")?.isSea()) {
    throw new Error(`this host is a single executable, which would start itself in place of the runtime; ${WAY_OUT}`);
  }
  return [process.execPath, runtimePath()];
}
