import { createSandbox } from "./index.js";

/** A sandbox in which a daemon may come to run. It is stopped after everything that could start it again. */
export function createDaemonSandbox() {
  const box = createSandbox();
  box.defer(() => box.cli(["daemon", "stop"]));
  box.daemon = async () => JSON.parse((await box.cli(["daemon", "status", "--json"])).stdout);
  box.daemonHost = async () => box.connect((await box.daemon()).socket);
  return box;
}
