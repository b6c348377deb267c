import { createConnection, Socket } from "node:net";
import { isSecret, type PipeSecrets, PROVE, readSecrets, secretsFileOf } from "../../pipe/secrets.js";
import { PROTOCOL } from "../../protocol/identity.js";
import {
  connectionLost,
  type Dial,
  MAX_MESSAGE_BYTES,
  type Transport,
  type TransportHandlers,
} from "../link/transport.js";
import { webSocketTransport } from "../link/websocket.js";
import type { ConnectOptions } from "../types.js";
import { lineTransport } from "./line-transport.js";

const UNIX_SCHEME = "unix://";

export async function dialAddress(url: string, options: ConnectOptions): Promise<Dial> {
  if (url.startsWith(UNIX_SCHEME) && url !== UNIX_SCHEME) {
    const path = url.slice(UNIX_SCHEME.length);
    if (process.platform === "win32") return dialPipe(path, secretsFileOf(path));
    return (handlers) => socketTransport(createConnection({ path }), path, handlers);
  }
  if (/^wss?:\/\//.test(url)) return dialWebSocket(url, options);
  throw new TypeError(`cannot connect to ${url}: the address must be ws://HOST:PORT, wss://HOST:PORT or unix://PATH`);
}

function socketTransport(socket: Socket, path: string, handlers: TransportHandlers): Transport {
  socket.on("error", ({ message, code }: NodeJS.ErrnoException) => handlers.onClose(connectionLost(message, { code })));
  socket.on("close", () => handlers.onClose(connectionLost(`the runtime closed ${path}`)));
  return lineTransport(socket, socket, handlers, async () => void socket.destroy());
}

/** Any user may take a free pipe's name, so nothing is sent or believed until the other end has shown its secret. */
export const dialPipe =
  (path: string, secretsFile: string): Dial =>
  (handlers) => {
    let secrets: PipeSecrets;
    try {
      secrets = readSecrets(secretsFile);
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      const failure = Object.assign(new Error(`no runtime of this user's listens at ${path}: ${message}`), { code });
      return socketTransport(new Socket().destroy(failure), path, handlers);
    }
    const socket = createConnection({ path });
    socket.write(`${secrets.host}${PROVE}\n`);
    socket.cork();
    let isTrusted = false;
    const onMessage = (line: string): void => {
      if (isTrusted) handlers.onMessage(line);
      else if (!socket.destroyed && isSecret(line, secrets.runtime)) {
        isTrusted = true;
        socket.uncork();
      } else {
        const failure = new Error(`what listens at ${path} does not share the secrets in ${secretsFile}`);
        socket.destroy(Object.assign(failure, { code: "ECONNREFUSED" }));
      }
    };
    return socketTransport(socket, path, { onMessage, onClose: (error) => handlers.onClose(error) });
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
