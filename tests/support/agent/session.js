import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { options } from "./options.js";
import { encode, peer, rpcError } from "./peer.js";

const choices = (values, key) => values.map((value) => ({ [key]: value, name: value }));

/** A session. Its history outlives the process; its mode, model and cost do not, as with real agents. */
export class Session {
  mode = "ask";
  model = "small";
  cost = 0;
  turn = null;

  constructor(id) {
    this.id = id;
    this.file = options.dir && id && join(options.dir, `${createHash("sha1").update(id).digest("hex")}.history`);
  }

  encode(update) {
    return encode({ method: "session/update", params: { sessionId: this.id, update } });
  }

  update(update) {
    return peer.write(this.encode(update));
  }

  async report(state, details) {
    if (peer.version === 2) await this.update({ sessionUpdate: "state_update", state, ...details });
  }

  remember(updates) {
    if (this.file) appendFileSync(this.file, updates.map((update) => `${JSON.stringify(update)}\n`).join(""));
  }

  history() {
    if (!this.file || !existsSync(this.file)) throw rpcError(-32002, `no session ${this.id}`);
    const lines = readFileSync(this.file, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  forget() {
    if (this.file) rmSync(this.file, { force: true });
  }

  settings() {
    const model = {
      [peer.version === 2 ? "configId" : "id"]: "model",
      name: "Model",
      type: "select",
      currentValue: this.model,
      options: choices(["small", "large"], "value"),
    };
    const modes = { currentModeId: this.mode, availableModes: choices(["ask", "code"], "id") };
    return { configOptions: [model], ...(peer.version === 1 && { modes }) };
  }
}
