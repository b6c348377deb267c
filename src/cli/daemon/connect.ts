// Finds a data directory's daemon, or starts it. The journal's lock decides a race, so there is never a second.
import { mkdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { type Client, connect, RuntimeError } from "../../client/index.js";
import { messageOf } from "../../protocol/errors.js";
import { PROTOCOL, VERSION } from "../../protocol/identity.js";
import { asObject } from "../../protocol/json.js";
import { tell } from "../output/print.js";
import { daemonSocket } from "./address.js";
import { spawnDaemon } from "./spawn.js";

const ANSWER_TIMEOUT_MS = 10_000;
/** How long the holder of the lock may turn out to be a daemon that is starting, or one that is stopping. */
const HOLDER_PATIENCE_MS = 5000;
const LOOK_EVERY_MS = 50;
const NOBODY_LISTENS = new Set<unknown>(["ENOENT", "ENOTDIR", "ECONNREFUSED", "ECONNRESET", "EPIPE"]);

/** The journal's code is loaded only when no daemon answers. */
export const lockHolder = async (directory: string): Promise<number | undefined> =>
  (await import("../../store/reading.js")).runtimePid(directory);

export const heldByOther = (directory: string, pid: number): Error =>
  new Error(
    `${directory} is in use by the process with pid ${pid}, which does not answer as a daemon. Quit it, or choose another --data directory. To share one directory, run \`acp-runtime daemon start\` first`,
  );

/** A client that does not reconnect, on a daemon of any version; `undefined` if none listens. */
export async function probeDaemon(directory: string): Promise<Client | undefined> {
  const socket = daemonSocket(directory);
  try {
    return await connect(`unix://${socket}`, { reconnect: false, timeoutMs: ANSWER_TIMEOUT_MS });
  } catch (error) {
    const code = error instanceof RuntimeError ? asObject(error.data).code : undefined;
    if (NOBODY_LISTENS.has(code) || messageOf(error).includes("the runtime closed")) return undefined;
    throw new Error(`cannot reach the daemon at ${socket}: ${messageOf(error)}`);
  }
}

/** The protocol only grows, so another version is worth a remark; replacing it would cut its turns short. */
async function checkVersion(client: Client): Promise<Client> {
  const { version, protocol, pid } = client.info;
  const wayOut = "When its turns have ended, run `acp-runtime daemon stop`; the next command starts this version";
  const difference = `the daemon (pid ${pid}) is version ${version}, and this is ${VERSION}`;
  if (protocol !== PROTOCOL) {
    await client.close();
    throw new Error(`${difference}: it speaks ${protocol}, not ${PROTOCOL}. ${wayOut}`);
  }
  if (version !== VERSION) tell(`${difference}. ${wayOut}`);
  return client;
}

/** The daemon, or `undefined` if the directory is free. Fails if a runtime that is no daemon holds it. */
export async function findDaemon(directory: string): Promise<Client | undefined> {
  for (const giveUpAt = Date.now() + HOLDER_PATIENCE_MS; ; await delay(LOOK_EVERY_MS)) {
    const client = await probeDaemon(directory);
    if (client) return checkVersion(client);
    const pid = await lockHolder(directory);
    if (pid === undefined) return undefined;
    if (Date.now() > giveUpAt) throw heldByOther(directory, pid);
  }
}

export interface Daemon {
  client: Client;
  /** The URLs of its WebSocket listeners if this call started it, else `undefined`. */
  startedWith: string[] | undefined;
}

/** The daemon, which is started with these further flags of `serve` if there is none. */
export async function ensureDaemon(directory: string, serveArgs: string[] = []): Promise<Daemon> {
  const running = await findDaemon(directory);
  if (running) return { client: running, startedWith: undefined };
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  let failure: unknown = new Error("the daemon stopped as soon as it had started");
  const startedWith = await spawnDaemon(directory, serveArgs).catch((error: unknown) => {
    failure = error;
    return undefined;
  });
  const client = await findDaemon(directory);
  if (!client) throw failure;
  return { client, startedWith };
}
