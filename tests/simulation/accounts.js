// Which sign-in each session has, going by the committed frames alone.
import assert from "node:assert/strict";
import { findSession } from "../../src/store/sessions.js";
import { namesIn } from "./prompts.js";

export const SIGN_INS = ["authenticate", "auth/login", "providers/set"];
const OPENINGS = ["session/new", "session/load", "session/resume"];

/** A sign-in's params hold a secret, which names the account. */
export function signIn(world) {
  const baseUrl = `https://${world.uniqueId("account")}.invalid`;
  const method = world.random.pick(SIGN_INS);
  const params = { methodId: "gateway", _meta: { gateway: { baseUrl } } };
  return { method, params: method === "providers/set" ? { providerId: "main", apiType: "openai", baseUrl } : params };
}

export const accountIn = (params) => /account-\d+/.exec(JSON.stringify(params))[0];

export class Accounts {
  /** By session: the process that it was last opened on, its account, and the life in which it was given that. */
  #sessions = new Map();
  /** By process. */
  #confirmed = new Map();
  /** The processes that have accepted a host's own sign-in. */
  #signedInByHost = new Set();
  /** By request that opens a session or signs in: who sent it. */
  #actors = new Map();
  /** By session: the agent that it has been asked to open on, until it leaves that. */
  #lastOpening = new Map();
  /** By delivery. */
  #sentInLife = new Map();

  constructor(world) {
    this.world = world;
  }

  onFrame({ frame, message, agentId, sessionId, answers }) {
    const request = `${agentId} ${message.id}`;
    if (frame.direction === "out" && [...OPENINGS, ...SIGN_INS].includes(message.method)) {
      this.#actors.set(request, frame.actor);
    }
    if (frame.direction === "out" && OPENINGS.includes(message.method)) this.#lastOpening.set(sessionId, agentId);
    if (!answers || !message.result?._meta) return;
    const process = this.world.processes.get(message.result._meta.process);
    if (SIGN_INS.includes(answers.method) && this.#actors.get(request) !== "runtime") this.#signedInByHost.add(process);
    if (SIGN_INS.includes(answers.method)) this.#onSignedIn(process, process.accounts[message.result._meta.signIn]);
    else if (frame.aside || sessionId === undefined) return;
    else if (OPENINGS.includes(answers.method)) this.#onOpened(sessionId, process, this.#actors.get(request));
    else if (answers.method === "session/close") Object.assign(this.#sessions.get(sessionId) ?? {}, { isOpen: false });
  }

  #onSignedIn(process, account) {
    this.#confirmed.set(process, account);
    for (const session of this.#sessions.values()) {
      if (session.process !== process || !session.isOpen) continue;
      Object.assign(session, { account, life: this.world.life, isRelaunched: false });
    }
  }

  /** A host that opens a session chooses its account. A recovery has to keep it, on the same engine. */
  #onOpened(sessionId, process, actor) {
    const isRecovered = actor === "runtime";
    const before = this.#sessions.get(sessionId);
    // A host may sign in on the new process before the session is open there.
    const isSignedInAnew = this.#signedInByHost.has(process);
    const kept =
      isRecovered && !isSignedInAnew && before?.process.engine === process.engine && before.account && before;
    const chosen = { account: this.#confirmed.get(process), life: this.world.life };
    this.#sessions.set(sessionId, { ...(kept || chosen), process, isOpen: true, isRecovered });
  }

  onHandedOff(sessionId, successorId) {
    const [before, after] = [this.#sessions.get(sessionId), this.#sessions.get(successorId)];
    if (!before?.account || before.process.engine !== after?.process.engine) return;
    this.#sessions.set(successorId, { ...before, process: after.process, isOpen: true, isRecovered: true });
  }

  /**
   * After a restart, a host may relaunch a session without its sign-in. What it sends from then on, it sends knowingly.
   * What was queued before waits until it says so.
   */
  onCall(method, params) {
    if (method === "deliver") this.#sentInLife.set(namesIn(params.prompt)[0], this.world.life);
    const { continuedBy } = (method === "recover" && findSession(this.world.journal, params.sessionId)?.state) || {};
    if (continuedBy) this.onCall(method, { ...params, sessionId: continuedBy });
    const session = this.#sessions.get(params.sessionId);
    if (!session || session.life === this.world.life) return;
    if (method === "recover" && params.launch) session.isRelaunched = true;
    if (method === "pause" && !params.paused && session.isRelaunched) session.account = undefined;
  }

  /** A host that prompts a process of its own choice moves the session there. */
  onPromptSent(process, { id, params: { sessionId } }) {
    const session = this.#sessions.get(sessionId);
    const isThere = session?.process === process && session.isOpen;
    if (!isThere && !String(id).startsWith("delivery:")) this.#sessions.delete(sessionId);
  }

  /** So does a `prompt` call that has to wait there. A load or a resume would have been seen first. */
  onBound(sessionId, agentId) {
    if (agentId === null) this.#lastOpening.delete(sessionId);
    const isPromptedThere = ({ method, params }) =>
      method === "prompt" && params.sessionId === sessionId && params.agentId === agentId;
    if ([...this.world.unanswered].some(isPromptedThere) && this.#lastOpening.get(sessionId) !== agentId) {
      this.#sessions.delete(sessionId);
    }
  }

  onPromptRead(process, { sessionId, prompt }) {
    const { account, life, isRecovered, isRelaunched } = this.#sessions.get(sessionId) ?? {};
    const [name] = namesIn(prompt.slice(-1));
    if (account === undefined || (isRelaunched && !(this.#sentInLife.get(name) <= life))) return;
    assert.ok(process.accounts.includes(account), `${name} of ${sessionId} reached ${process.name} without ${account}`);
    if (isRecovered) this.world.witness.count("signed in again");
  }

  forget(sessionId) {
    this.#sessions.delete(sessionId);
  }
}
