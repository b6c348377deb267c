import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { messageOf } from "../../protocol/errors.js";
import { LOCAL_USER } from "../access.js";
import { LINES } from "../framing.js";
import type { Server } from "../server.js";
import type { Listener } from "./listener.js";
import { streamTransport } from "./stream.js";

/** A killed runtime leaves its socket behind. */
async function removeIfStale(path: string): Promise<void> {
  const found = process.platform === "win32" ? undefined : lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isSocket()) throw new Error("a file that is no socket is in the way");
  const probe = connect(path);
  const failure = await once(probe, "connect").then(
    () => undefined,
    (error: NodeJS.ErrnoException) => error,
  );
  probe.destroy();
  if (failure?.code !== "ECONNREFUSED") throw failure ?? new Error("another process listens there");
  rmSync(path);
}

export async function listenOnUnix(server: Server, path: string): Promise<Listener> {
  const listener = createServer({ allowHalfOpen: true }, (socket) =>
    server.accept(streamTransport("unix", socket, socket, LINES), LOCAL_USER),
  );
  try {
    await removeIfStale(path);
    // A chmod afterwards would leave a moment in which anyone could connect.
    const umask = process.umask(0o177);
    listener.listen(path);
    process.umask(umask);
    await once(listener, "listening");
  } catch (error) {
    throw new Error(`cannot listen on ${path}: ${messageOf(error)}`);
  }
  // Such as running out of descriptors, which costs only the connection that was being accepted.
  listener.on("error", () => {});
  return { ready: { transport: "unix", path }, close: () => void listener.close() };
}
