// The agent's end of the JSON-RPC link. Written without the ACP SDK, so that it can also misbehave.
import { closeSync } from "node:fs";

export const rpcError = (code, message, data) => Object.assign(new Error(message), { rpc: { code, message, data } });
export const toWireError = (error) => error.rpc ?? { code: -32603, message: error.stack };
export const encode = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

class Peer {
  version = 1;
  /** Set once the agent should outlive its pipes. */
  lingers = false;
  #stdoutOpen = true;
  #requestCount = 0;
  #answerHandlers = new Map();

  /** Resolves once the pipe has taken the bytes. */
  write(bytes) {
    return new Promise((resolve) => (this.#stdoutOpen ? process.stdout.write(bytes, () => resolve()) : resolve()));
  }

  send(message) {
    return this.write(encode(message));
  }

  request(method, params, id = this.#requestCount++) {
    const answer = new Promise((resolve) => this.#answerHandlers.set(id, resolve));
    this.send({ id, method, params });
    return { id, answer };
  }

  settle({ id, result, error }) {
    this.#answerHandlers.get(id)?.({ result, error });
    this.#answerHandlers.delete(id);
  }

  async closeStdout() {
    await this.write("");
    this.#stdoutOpen = false;
    closeSync(1);
  }
}

export const peer = new Peer();
