// `acp-runtime/client` under the `browser` export condition.
import { AUTH_SUBPROTOCOL_PREFIX, PROTOCOL } from "../protocol/identity.js";
import { Client } from "./client.js";
import { Connection } from "./link/connection.js";
import type { Dial } from "./link/transport.js";
import { webSocketTransport } from "./link/websocket.js";
import type { ConnectOptions } from "./types.js";

export * from "./common.js";

const SUBPROTOCOL_TEXT = /^[\w!#$%&'*+.^`|~-]+$/;

/** Connects to a runtime at `ws://` or `wss://`. */
export async function connect(url: string, options: ConnectOptions = {}): Promise<Client> {
  const { token = "" } = options;
  if (!/^wss?:\/\//.test(url)) throw new TypeError(`cannot connect to ${url}: a browser needs ws:// or wss://`);
  // The browser's own complaint would quote the token.
  if (!SUBPROTOCOL_TEXT.test(token)) {
    throw new TypeError("a browser needs a token made of letters, digits and !#$%&'*+-.^_`|~");
  }
  const dial: Dial = (handlers) => {
    const socket = new WebSocket(url, [PROTOCOL, AUTH_SUBPROTOCOL_PREFIX + token]);
    return webSocketTransport(socket, handlers, () => socket.close());
  };
  return new Client(await Connection.open(dial, options));
}
