import { createConnection } from "node:net";
import { PROTOCOL } from "../../protocol/identity.js";
import { connectionLost, type Dial, MAX_MESSAGE_BYTES } from "../link/transport.js";
import { webSocketTransport } from "../link/websocket.js";
import type { ConnectOptions } from "../types.js";
import { lineTransport } from "./line-transport.js";

const UNIX_SCHEME = "unix://";

export async function dialAddress(url: string, options: ConnectOptions): Promise<Dial> {
  if (url.startsWith(UNIX_SCHEME) && url !== UNIX_SCHEME) return dialUnix(url.slice(UNIX_SCHEME.length));
  if (/^wss?:\/\//.test(url)) return dialWebSocket(url, options);
  throw new TypeError(`cannot connect to ${url}: the address must be ws://HOST:PORT, wss://HOST:PORT or unix://PATH`);
}

const dialUnix =
  (path: string): Dial =>
  (handlers) => {
    const socket = createConnection({ path });
    socket.on("error", ({ message, code }: NodeJS.ErrnoException) =>
      handlers.onClose(connectionLost(message, { code })),
    );
    socket.on("close", () => handlers.onClose(connectionLost(`the runtime closed ${path}`)));
    return lineTransport(socket, socket, handlers, async () => void socket.destroy());
  };

async function dialWebSocket(url: string, { token, ca }: ConnectOptions): Promise<Dial> {
  if (!token) throw new TypeError(`cannot connect to ${url} without a token`);
  const { WebSocket: NodeWebSocket } = await import("ws");
  const settings = { headers: { authorization: `Bearer ${token}` }, ca, maxPayload: MAX_MESSAGE_BYTES };
  return (handlers) => {
    const socket = new NodeWebSocket(url, [PROTOCOL], settings);
    socket.on("unexpected-response", (_request, { statusCode: status }) => {
      const cause = status === 401 ? "refused the token (401)" : `answered with HTTP ${status}`;
      handlers.onClose(connectionLost(`${url} ${cause}`, { status }));
    });
    return webSocketTransport(socket as unknown as WebSocket, handlers, () => socket.terminate());
  };
}
