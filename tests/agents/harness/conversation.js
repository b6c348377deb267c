import { chunksOf, notesOf } from "../../support/frames.js";
import { waitFor } from "../../support/wait.js";
import { setUpAgents } from "./index.js";

/** One session of a real agent behind a real runtime. */
export class Conversation {
  agentId = "agent";

  /** The engines in `others` are set up too, but not started. */
  static async open(box, variant, ...others) {
    const chat = Object.assign(new Conversation(), { box, variant }, await setUpAgents(box, variant.engine, ...others));
    await chat.#startRuntime();
    await chat.startAgent();
    chat.sessionId = (await chat.call("sessionNew", { cwd: box.cwd })).sessionId;
    return chat;
  }

  /** As a host must, it refuses the requests that it does not know. Qwen sends one after each tool call. */
  async #startRuntime() {
    const host = await this.box.runtime({ env: this.env });
    host.on("acpAgentRequest", ({ agentId, id, sequence, method }) => {
      if (method === "session/request_permission") return;
      const error = { code: -32601, message: `unknown method ${method}` };
      host.call("acpRespond", { agentId, id, sequence, error }).catch(() => {});
    });
    this.host = host;
  }

  async startAgent() {
    const { engine, protocolVersion } = this.variant;
    await this.call("start", { launch: { engine, cwd: this.box.cwd } });
    // Left to itself, the runtime asks for version 2.
    if (protocolVersion === 1) {
      await this.call("acpRequest", { method: "initialize", params: { protocolVersion, clientCapabilities: {} } });
    }
  }

  call(method, params) {
    return this.host.call(method, { agentId: this.agentId, sessionId: this.sessionId, ...params });
  }

  /** `reply` is what the model will answer. */
  prompt(text, reply) {
    return this.call("prompt", { prompt: this.model.prompt(text, reply) });
  }

  deliver(text, reply, params) {
    return this.call("deliver", { prompt: this.model.prompt(text, reply), ...params });
  }

  /** What the agent has said live to the present runtime. */
  said() {
    const isLive = ({ sessionId, replay }) => sessionId === this.sessionId && !replay;
    return chunksOf(this.host.eventsOf("acpNotification").filter(isLive)).join("");
  }

  hear(text) {
    return waitFor(() => this.said().includes(text), `the agent to say "${text}"`);
  }

  permissionRequest() {
    return this.host.event("acpAgentRequest", ({ method }) => method === "session/request_permission");
  }

  async decide(kind) {
    const request = await this.permissionRequest();
    await this.host.answer(request, request.params.options.find((option) => option.kind === kind).optionId);
  }

  /** The session's `turnEnded` notes, once there are at least `count`. */
  turnEnds(count = 0) {
    return waitFor(async () => {
      const ends = notesOf(await this.host.journal(this.sessionId), "turnEnded");
      return ends.length >= count && ends;
    }, `the end of turn ${count}`);
  }

  async killAndRestartRuntime() {
    await this.host.kill();
    await this.#startRuntime();
  }

  /** Goes on in the session that `recover` gives. */
  async recover(params) {
    const recovery = await this.host.call("recover", { sessionId: this.sessionId, ...params });
    Object.assign(this, { agentId: recovery.agentId, sessionId: recovery.sessionId });
    return recovery;
  }
}
