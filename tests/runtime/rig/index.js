// What the tests of the contract share: one runtime a file, puppets, and short ways to write frames.
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { failureOf, messageOf } from "../../support/index.js";
import { Sandbox } from "../../support/sandbox.js";
import { Puppet } from "./puppet.js";

export * from "../../support/index.js";
export { state } from "./puppet.js";

const RELAY = fileURLToPath(new URL("relay.js", import.meta.url));

class Rig {
  async start() {
    this.box ??= new Sandbox();
    this.box.engines.puppet = { command: process.execPath, args: [RELAY] };
    this.host = await this.box.runtime({ listen: ["unix"] });
    return this;
  }

  /** Ends the runtime with a signal, and gives the host of the next. The puppets given move over to it. */
  async restart(signal, ...puppets) {
    await this.host.kill(signal);
    await this.start();
    for (const puppet of puppets) puppet.host = this.host;
    return this.host;
  }

  /** Another host. */
  connect() {
    return this.box.connect(this.host.path);
  }

  /** A started puppet, with no session yet. */
  bare(version = 1, { host = this.host, ...options } = {}) {
    return new Puppet(host, version).start(this.box, options);
  }

  /** A puppet with its session open. */
  async puppet(version = 1, { sessionId, open, ...options } = {}) {
    const puppet = await this.bare(version, options);
    puppet.sessionId = sessionId ?? puppet.sessionId;
    const opened = puppet.call("sessionNew", { owner: options.owner, ...open });
    await puppet.serve("session/new", { sessionId: puppet.sessionId });
    await opened;
    return puppet;
  }

  /** A started puppet that is to reopen the session of `former`. */
  async successor(former, options) {
    return Object.assign(await this.bare(former.version, options), { sessionId: former.sessionId });
  }
}

/** One runtime for all the tests of a file. */
export function sharedRig() {
  const rig = new Rig();
  beforeAll(async () => void (await rig.start()));
  afterAll(() => rig.box.close());
  return rig;
}

/** A runtime for one test that ends it, or needs it empty. */
export function ownRig() {
  const rig = new Rig();
  onTestFinished(() => rig.box.close());
  return rig.start();
}

export const chunk = (text, details) => ({
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text },
  ...details,
});

export const toolCall = (toolCallId, details) => ({ sessionUpdate: "tool_call", toolCallId, ...details });
export const toolUpdate = (toolCallId, details) => ({ sessionUpdate: "tool_call_update", toolCallId, ...details });
export const cost = (amount) => ({
  sessionUpdate: "usage_update",
  used: 10,
  size: 99,
  cost: { amount, currency: "USD" },
});

export const updateFor = (sessionId, update) => ({ method: "session/update", params: { sessionId, update } });
export const withdrawal = (requestId) => ({ method: "$/cancel_request", params: { requestId } });
export const failure = (id, code = -32603) => ({ id, error: { code, message: "no" } });
export const elicitation = (id) => ({ id, method: "elicitation/create", params: { mode: "form", message: "Which?" } });

export function question(id, params) {
  const options = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
    optionId: kind,
    kind,
  }));
  return { id, method: "session/request_permission", params: { toolCall: { toolCallId: "t" }, options, ...params } };
}

export const rawLine = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });
export const methodsOf = (frames) => frames.map((frame) => messageOf(frame).method ?? "response");
export const sequencesOf = (frames) => frames.map(({ sequence }) => sequence);
export const textsOf = ({ params }) => params.prompt.map(({ text }) => text);
export const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);

/** Expects the runtime to refuse a call for that reason, and gives the error. */
export async function refused(call, reason) {
  const error = await failureOf(call);
  expect({ ...error }).toMatchObject({ code: -32000, source: "runtime", data: { reason } });
  return error;
}

export async function invalid(call, field) {
  const { code, message } = await failureOf(call);
  expect([code, message]).toEqual([-32602, expect.stringMatching(new RegExp(`^invalid params: .*${field}`))]);
}
