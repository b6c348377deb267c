import { rmSync } from "node:fs";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Until it is disposed of, a signal that ends this process first removes `path`. */
export function removedOnSignal(path: string): Disposable {
  const stopListening = (): void => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
  function onSignal(signal: NodeJS.Signals): void {
    try {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    } finally {
      stopListening();
      // Windows cannot send SIGHUP.
      process.kill(process.pid, process.platform === "win32" ? "SIGTERM" : signal);
    }
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return { [Symbol.dispose]: stopListening };
}
