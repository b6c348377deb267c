import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createConnection } from "node:net";
import { describe, expect, test } from "vitest";
import { KIB, MAX_FRAME_BYTES, MIB } from "../../src/protocol/limits.js";
import { createSandbox, failureOf, waitFor } from "../support/index.js";

/** A runtime, and a well-behaved host whose turns must go on whatever the others do. */
async function withBystander() {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws", "unix"] });
  const bystander = await box.connect(host.url);
  const session = await bystander.startSession("v1", { agentId: "bystander" });
  const expectServed = async () =>
    expect(await bystander.prompt(session, { say: "fine" })).toMatchObject({ stopReason: "end_turn" });
  return { box, host, expectServed };
}

async function rawConnection(box, url) {
  const socket = createConnection({ host: "127.0.0.1", port: new URL(url).port }).on("error", () => {});
  box.defer(() => socket.destroy());
  await once(socket, "connect");
  return socket.resume();
}

test("unfinished handshakes hold up neither other hosts nor the shutdown", async () => {
  const { box, host, expectServed } = await withBystander();
  const starts = ["", "GET / HTTP/1.1\r\nUpgrade: websocket\r\n", "\x16\x03\x01 no HTTP"];
  for (let count = 0; count < 60; count++) (await rawConnection(box, host.url)).write(starts[count % starts.length]);
  await expectServed();
  expect(await (await box.connect(host.url)).call("ping")).toBe("pong");
  expect(await host.kill("SIGTERM")).toEqual({ code: 0, signal: null });
});

test("a peer that resets its connection in the handshake costs nothing", async () => {
  const { box, host, expectServed } = await withBystander();
  for (let count = 0; count < 20; count++) {
    const socket = await rawConnection(box, host.url);
    socket.write("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
    socket.resetAndDestroy();
  }
  await expectServed();
});

test("a broken WebSocket frame closes that connection only", async () => {
  const { box, host, expectServed } = await withBystander();
  const { socket } = await box.connect(host.url);
  socket.send(Buffer.from([0xff, 0xfe]), { binary: false });
  expect((await once(socket, "close"))[0]).toBe(1007);
  await expectServed();
});

test("a WebSocket message of more than 128 MiB closes that connection only", async () => {
  const { box, host, expectServed } = await withBystander();
  const { socket } = await box.connect(host.url);
  socket.send(Buffer.alloc(128 * MIB + 1, "x"), { binary: false });
  expect((await once(socket, "close"))[0]).toBe(1009);
  await expectServed();
});

describe.each(["url", "path"])("on the listener at its %s", (address) => {
  test("a message that is oversized or no JSON is refused, and the connection goes on", async () => {
    const { box, host, expectServed } = await withBystander();
    const sender = await box.connect(host[address]);
    const error = await failureOf(sender.call("ping", { padding: "x".repeat(MAX_FRAME_BYTES) }));
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("64 MiB") });
    sender.writeLine("{oops");
    expect(await waitFor(() => sender.strays[0])).toMatchObject({ id: 0, error: { code: -32602 } });
    expect(await sender.call("ping")).toBe("pong");
    await expectServed();
  });

  test("a flood of requests from a host that reads nothing costs only that host", async () => {
    const { box, host, expectServed } = await withBystander();
    const session = await host.startSession();
    await host.prompt(session, { huge: 100_000 });
    const flooder = await box.connect(host[address], { validate: false, keepEvents: false });
    flooder.socket.pause();
    // Answered all at once, these would be 5 GB.
    const request = { method: "sessionEvents", params: { sessionId: session.sessionId } };
    for (let id = 1; id <= 50_000; id++) flooder.writeLine(JSON.stringify({ id, ...request }));
    for (let turn = 0; turn < 5; turn++) await expectServed();
    const residentKib = Number(execFileSync("ps", ["-o", "rss=", "-p", host.child.pid], { encoding: "utf8" }));
    expect(residentKib * KIB).toBeLessThan(600 * MIB);
    flooder.disconnect();
    await expectServed();
  });

  test("each of a burst of requests is answered once", async () => {
    const { box, host } = await withBystander();
    const sender = await box.connect(host[address]);
    const answers = await Promise.all(Array.from({ length: 5000 }, () => sender.call("ping")));
    expect(new Set(answers)).toEqual(new Set(["pong"]));
  });
});
