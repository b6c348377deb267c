// `acp-runtime/client` in Node.
import { Client } from "./client.js";
import { Connection } from "./link/connection.js";
import { exitIfStartedAsRuntime } from "./node/runtime-path.js";
import { dialSidecar, type SpawnOptions } from "./node/sidecar.js";
import { dialAddress } from "./node/sockets.js";
import type { ConnectOptions } from "./types.js";

export * from "./common.js";
export { runtimePath } from "./node/runtime-path.js";
export { type LocalServicesOptions, localServices } from "./node/services/index.js";
export type { SpawnOptions };

/** Connects to a runtime at `ws://`, `wss://` or `unix://PATH`. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Client> {
  return new Client(await Connection.open(await dialAddress(url, options), options));
}

/** Starts a runtime that ends with this client, or with this process. */
export async function spawnRuntime(options: SpawnOptions = {}): Promise<Client> {
  exitIfStartedAsRuntime();
  return new Client(await Connection.open(dialSidecar(options), { ...options, reconnect: options.reconnect ?? false }));
}
