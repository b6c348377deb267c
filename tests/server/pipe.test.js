// The secrets of a Windows named pipe. Elsewhere a unix socket carries the same bytes.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { dialPipe } from "../../src/client/node/sockets.js";
import { newSecrets, readSecrets, secretsFileOf, writeSecrets } from "../../src/pipe/secrets.js";
import { listenOnPipe } from "../../src/server/listeners/pipe.js";
import { createSandbox, waitFor } from "../support/index.js";

function createPipe() {
  const box = createSandbox();
  const path = process.platform === "win32" ? `\\\\.\\pipe\\${randomUUID()}` : join(box.dir, "pipe");
  const file = join(box.home, "pipes", "secrets");
  const accepted = [];
  /** Greets each host that it is given, and sends its frames back. */
  function accept(transport) {
    accepted.push(transport);
    const send = (frame) => transport.write([frame], () => {});
    transport.start({ onFrame: send, onUnreadable() {}, onInputEnd: () => transport.close(), onClosed() {} });
    send("event");
  }
  async function listen() {
    const listener = await listenOnPipe({ accept }, path, file, console);
    box.defer(() => listener.close());
    return listener;
  }
  function dial() {
    const heard = { messages: [], failure: undefined };
    const transport = dialPipe(
      path,
      file,
    )({
      onMessage: (message) => heard.messages.push(message),
      onClose: (error) => (heard.failure ??= error),
    });
    box.defer(() => transport.close());
    transport.send("request");
    return heard;
  }
  function raw(bytes) {
    const socket = createConnection(path);
    box.defer(() => socket.destroy());
    socket.write(bytes);
    return socket;
  }
  return { box, path, file, accepted, listen, dial, raw };
}

const REFUSAL = { id: 0, error: { code: -32000, data: { reason: "secret_required" } } };

const isServed = (heard) => waitFor(() => String(heard.messages) === "event,request", "the echo");

test("the client is served, and a connection that writes nothing gets only the refusal", async () => {
  const { listen, dial, raw, accepted } = createPipe();
  await listen();
  const silent = raw("");
  await isServed(dial());
  expect(JSON.parse(await text(silent))).toMatchObject(REFUSAL);
  expect(accepted).toHaveLength(1);
});

test("a host that adds one line is served as on a unix socket, also with frames in the same write", async () => {
  const { listen, raw, file } = createPipe();
  await listen();
  const { host } = readSecrets(file);
  let output = "";
  raw(`${host}\r\none\ntwo\n`).on("data", (chunk) => (output += chunk));
  await waitFor(() => output.endsWith("two\n"));
  expect(output).toBe("event\none\ntwo\n");
});

test.each([
  ["a frame", () => '{"id":1,"method":"info"}\n'],
  ["a bare request for proof", () => " prove\n"],
  ["an empty line", () => "\n"],
  ["the runtime's secret", ({ runtime }) => `${runtime}\n`],
  ["a line without end", ({ host }) => host.repeat(3)],
])("%s in place of the secret is refused", async (_, firstBytes) => {
  const { listen, raw, file, accepted } = createPipe();
  await listen();
  expect(JSON.parse(await text(raw(firstBytes(readSecrets(file)))))).toMatchObject(REFUSAL);
  expect(accepted).toEqual([]);
});

test("a stranger that took a dead runtime's pipe gets no frame, and is not believed", async () => {
  const { box, path, file, dial } = createPipe();
  const stale = newSecrets();
  writeSecrets(file, stale);
  const stranger = createServer().listen(path);
  box.defer(() => stranger.close());
  const heard = dial();
  const [socket] = await once(stranger, "connection");
  socket.write(`${stale.host}\nevent\n`);
  expect(`${stale.host} prove\n`).toContain(await text(socket).catch(() => ""));
  expect((await waitFor(() => heard.failure)).message).toContain(`does not share the secrets in ${file}`);
  expect(heard.messages).toEqual([]);
});

test("a second runtime leaves the first one's secrets alone", async () => {
  const { listen, file } = createPipe();
  await listen();
  const before = readFileSync(file, "utf8");
  await expect(listen()).rejects.toThrow(/cannot listen.*EADDRINUSE/);
  expect(readFileSync(file, "utf8")).toBe(before);
});

test("removed secrets come back, and go with the listener", async () => {
  const { listen, dial, file } = createPipe();
  const listener = await listen();
  rmSync(file);
  await waitFor(() => existsSync(file));
  await isServed(dial());
  listener.close();
  const late = dial();
  expect(await waitFor(() => late.failure)).toMatchObject({ data: { code: "ENOENT" } });
});

test("every spelling of a pipe's name leads to the same secrets", () => {
  const files = ["\\\\.\\pipe\\App", "\\\\?\\PIPE\\app", "//./pipe/app", "\\\\.\\pipe\\other"].map(secretsFileOf);
  expect(files.map((file) => file === files[0])).toEqual([true, true, true, false]);
});
