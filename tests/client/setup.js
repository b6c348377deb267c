import { connect, spawnRuntime } from "acp-runtime/client";
import { createSandbox, TOKEN, waitFor } from "../support/index.js";
import { LinkProxy } from "./proxy.js";

export async function spawnClient(box, options) {
  const client = await spawnRuntime({ env: box.env(), ...options });
  box.defer(() => client.close());
  return client;
}

export async function connectClient(box, url, options) {
  const client = await connect(url, { token: TOKEN, reconnect: { minDelayMs: 2, maxDelayMs: 20 }, ...options });
  box.defer(() => client.close());
  return client;
}

/** A sidecar with one session. */
export async function sidecarSession(options) {
  const box = createSandbox();
  const client = await spawnClient(box);
  return { box, client, session: await client.startSession({ engine: "v1", cwd: box.cwd, ...options }) };
}

/** A runtime with a raw `host` on its stdio, and a `client` that reaches it through a `proxy`. */
export async function remote(options) {
  const box = createSandbox();
  box.engines.slowToWake = box.engine({ on: { "session/resume": [box.gate("waking").step] } });
  const launch = async (env) => {
    const host = await box.runtime({ listen: ["ws"], env });
    await host.call("subscribe", { events: ["acpAgentRequest"] });
    return host;
  };
  const host = await launch();
  const proxy = await LinkProxy.start(box, host.url);
  const client = await connectClient(box, proxy.url, options);
  return {
    box,
    host,
    proxy,
    client,
    start: (more) => client.startSession({ engine: "v1", cwd: box.cwd, ...more }),
    async goDown() {
      proxy.down();
      await waitFor(() => client.link.state !== "connected");
    },
    comeBack() {
      proxy.up();
      return client.whenConnected();
    },
    /** Kills the runtime, and puts another behind the proxy. */
    async restart(env) {
      proxy.down();
      await host.kill();
      const next = await launch(env);
      proxy.target = next.url;
      proxy.up();
      return next;
    },
  };
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function saidIn(turn) {
  const chunks = (await collect(turn)).filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
  return chunks.map(({ content }) => content.text);
}

/** A handler that keeps each request, with a function `answer`, for the test to settle. */
export function askTheTest() {
  const asked = [];
  const handler = (request) => new Promise((answer) => asked.push({ ...request, answer }));
  return { asked, handler, nth: (index) => waitFor(() => asked[index], `request ${index}`) };
}
