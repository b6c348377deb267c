import { EventEmitter } from "node:events";
import { chunksOf, selected, steps } from "./frames.js";
import { checkEvent, checkResponse } from "./schema.js";
import { waitFor } from "./wait.js";

/** A host on the raw frame protocol. It emits each event under its `type`, and `frame` for all that it receives. */
export class Host extends EventEmitter {
  events = [];
  /** Responses to lines that `call` did not write. */
  strays = [];
  violations = [];
  #calls = new Map();
  #callCount = 0;
  #agentCount = 0;
  #lost = null;

  constructor(writeLine, { cwd, validate = true, keepEvents = true } = {}) {
    super();
    Object.assign(this, { writeLine, cwd, validate, keepEvents });
  }

  onLine(line) {
    const frame = this.#recordViolation(() => JSON.parse(line));
    if (!frame) return;
    this.emit("frame", frame);
    if ("type" in frame) this.#onEvent(frame);
    else this.#onResponse(frame);
  }

  onClosed(cause) {
    this.#lost = cause;
    for (const { method, reject } of this.#calls.values()) reject(new Error(`no answer to ${method}: ${cause}`));
    this.#calls.clear();
  }

  #recordViolation(action) {
    try {
      return action();
    } catch (error) {
      this.violations.push(error.message);
    }
  }

  #onEvent(event) {
    if (this.validate) this.#recordViolation(() => checkEvent(event));
    if (this.keepEvents || event.type === "ready") this.events.push(event);
    this.emit(event.type, event);
  }

  #onResponse(response) {
    const call = this.#calls.get(response.id);
    this.#calls.delete(response.id);
    if (this.validate) this.#recordViolation(() => checkResponse(response, call?.method));
    if (call && response.error) call.reject(Object.assign(new Error(), response.error));
    else if (call) call.resolve(response.result);
    else if (String(response.id).startsWith("call-")) this.violations.push(`${response.id} was answered twice`);
    else this.strays.push(response);
  }

  /** Rejects with an `Error` that has the response's `code`, `data` and `source`. It is safe to leave unawaited. */
  call(method, params) {
    const id = `call-${++this.#callCount}`;
    const { promise, ...settlers } = deferred();
    promise.catch(() => {});
    this.#calls.set(id, { method, ...settlers });
    if (this.#lost) this.onClosed(this.#lost);
    else this.writeLine(JSON.stringify({ id, method, params }));
    return promise;
  }

  eventsOf(type) {
    return this.events.filter((event) => event.type === type);
  }

  /** The first event of that type that matches, whether it has come already or not. */
  event(type, matches = () => true) {
    return waitFor(() => {
      const found = this.eventsOf(type).find(matches);
      if (!found && this.#lost) throw new Error(`no ${type} event: ${this.#lost}`);
      return found;
    }, `a ${type} event`);
  }

  chunks(sessionId) {
    return chunksOf(this.eventsOf("acpNotification").filter((event) => !sessionId || event.sessionId === sessionId));
  }

  async runState(sessionId) {
    return (await this.call("runStates")).find((session) => session.sessionId === sessionId);
  }

  reach(sessionId, state) {
    return waitFor(async () => {
      const session = await this.runState(sessionId);
      return session?.state === state && session;
    }, `the state ${state}`);
  }

  async startSession(engine = "v1", { agentId = `agent-${++this.#agentCount}`, owner, launch, ...params } = {}) {
    await this.call("start", { agentId, owner, launch: { engine, ...launch } });
    const { sessionId } = await this.call("sessionNew", { agentId, owner, cwd: this.cwd, ...params });
    return { agentId, sessionId, ...(owner && { owner }) };
  }

  prompt(session, ...list) {
    return this.call("prompt", { ...session, prompt: steps(...list) });
  }

  answer({ agentId, id, sequence }, optionId, params) {
    return this.call("acpRespond", { agentId, id, sequence, result: selected(optionId), ...params });
  }

  /** The session's full record, over as many pages as it takes. */
  async journal(sessionId) {
    const pages = [];
    do {
      const afterSequence = pages.at(-1)?.at(-1).sequence;
      pages.push(await this.call("sessionEvents", { sessionId, afterSequence, full: true }));
    } while (pages.at(-1).length > 0);
    return pages.flat();
  }
}

function deferred() {
  const settlers = {};
  settlers.promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return settlers;
}
