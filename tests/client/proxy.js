import { once } from "node:events";
import { createConnection, createServer } from "node:net";

/** A TCP proxy on loopback that a test can make misbehave. `target` may be changed, to follow a restarted runtime. */
export class LinkProxy {
  cuts = 0;
  bytesToClient = 0;
  /** New connections are dropped. */
  isDown = false;
  #pairs = new Set();
  #bytesUntilCut = Infinity;
  #cutWhen = () => false;

  static async start(box, target) {
    const proxy = Object.assign(new LinkProxy(), { target });
    const server = createServer({ noDelay: true }, (socket) => proxy.#accept(socket)).listen(0, "127.0.0.1");
    await once(server, "listening");
    box.defer(() => {
      server.close();
      proxy.cut();
    });
    return Object.assign(proxy, { url: `ws://127.0.0.1:${server.address().port}` });
  }

  cut() {
    for (const { client, runtime } of this.#pairs) for (const socket of [client, runtime]) socket.destroy();
    this.#pairs.clear();
  }

  down() {
    this.isDown = true;
    this.cut();
  }

  up() {
    this.isDown = false;
  }

  /** Counts both directions, and goes on over new connections. */
  cutAfterBytes(count) {
    this.#bytesUntilCut = count;
  }

  /** Cuts once, in place of passing on the first bytes from the runtime that hold `text`. */
  cutBefore(text) {
    this.#cutWhen = (chunk) => chunk.includes(text);
  }

  /** The present connections go silent, and neither end is told. */
  freeze() {
    for (const pair of this.#pairs) pair.isFrozen = true;
  }

  #accept(client) {
    if (this.isDown) return client.destroy();
    const runtime = createConnection({ host: "127.0.0.1", port: new URL(this.target).port, noDelay: true });
    const pair = { client, runtime };
    this.#pairs.add(pair);
    this.#forward(pair, client, runtime);
    this.#forward(pair, runtime, client);
  }

  #forward(pair, from, to) {
    from.on("error", () => {});
    from.on("close", () => pair.isFrozen || to.end());
    to.on("drain", () => from.resume());
    from.on("data", (chunk) => {
      if (pair.isFrozen) return;
      if (from === pair.runtime) this.bytesToClient += chunk.length;
      const allowed = from === pair.runtime && this.#cutWhen(chunk) ? 0 : this.#bytesUntilCut;
      if (chunk.length <= allowed) {
        this.#bytesUntilCut -= chunk.length;
        if (!to.write(chunk)) from.pause();
        return;
      }
      this.#bytesUntilCut = Infinity;
      this.#cutWhen = () => false;
      this.cuts++;
      pair.isFrozen = true;
      from.destroy();
      to.end(chunk.subarray(0, allowed), () => to.destroy());
    });
  }
}
