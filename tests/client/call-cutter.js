import { once } from "node:events";
import { createConnection, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** A relay between unix sockets that cuts the link at a chosen call. */
export class CallCutter {
  hasCut = false;
  #callsLeft = Infinity;
  #isDelivered = false;

  static async start(box, target) {
    const [cutter, path] = [new CallCutter(), join(box.dir, "cutter")];
    const server = createServer((client) => cutter.#relay(client, createConnection(target))).listen(path);
    await once(server, "listening");
    box.defer(() => void server.close());
    return Object.assign(cutter, { url: `unix://${path}` });
  }

  /** With `isDelivered`, the runtime still gets that call, and only its result is lost. */
  cutAt(count, isDelivered) {
    this.hasCut = false;
    this.#callsLeft = count;
    this.#isDelivered = isDelivered;
  }

  #relay(client, runtime) {
    client.on("error", () => {}).on("close", () => runtime.end().resume());
    runtime.on("error", () => {}).on("close", () => client.destroy());
    runtime.pipe(client);
    const lines = createInterface({ input: client }).on("error", () => {});
    lines.on("line", (line) => {
      if (client.destroyed) return;
      const isCut = --this.#callsLeft === 0;
      if (!isCut || this.#isDelivered) runtime.write(`${line}\n`);
      if (!isCut) return;
      this.hasCut = true;
      client.destroy();
    });
  }
}
