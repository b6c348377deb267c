// An editor signs in once and takes that to hold for "the agent", which here is any number of processes.
import { isAgentRefusal } from "../protocol/agent-failures.js";
import { asObject } from "../protocol/json.js";
import { hasCredentials, isLogin, isLogout, slotOf } from "../protocol/sign-ins.js";

interface Setting {
  method: string;
  params: unknown;
  needsPerson: boolean;
}

/** The latest sign-in, and the latest setting of each provider, oldest first. Kept in memory only. */
export type Account = Map<string, Setting>;

export const choosesAccount = (method: string): boolean => slotOf(method, {}) !== undefined;

export class SignIns {
  /** The agent that last asked for a sign-in, and so is the one to get the next. */
  askedBy: string | undefined;
  readonly #wanted: Account = new Map();
  /** For each agent that goes by this editor's account, what it has been given. */
  readonly #given = new Map<string, Account>();
  readonly #repeats = new Map<string, Promise<void>>();

  constructor(private readonly request: (agentId: string, method: string, params: unknown) => Promise<unknown>) {}

  adopt(agentId: string, given?: Account): void {
    if (!this.#given.has(agentId)) this.#given.set(agentId, new Map(given));
  }

  forget(agentId: string): void {
    this.#given.delete(agentId);
    if (this.askedBy === agentId) this.askedBy = undefined;
  }

  /** `undefined` for an agent that goes by someone else's account. */
  accountOf(agentId: string): Account | undefined {
    return this.#given.get(agentId);
  }

  isCurrent(account: Account): boolean {
    return account.size === this.#wanted.size && this.#missingFrom(account).length === 0;
  }

  /** Whether `repeatOn` has anything to do. */
  isBehind(agentId: string): boolean {
    const given = this.#given.get(agentId);
    return given !== undefined && this.#missingFrom(given).length > 0;
  }

  /** Gives the agent what it lacks. Fails with the agent's error, and the agent must then be given no work. */
  repeatOn(agentId: string): Promise<void> {
    const running = this.#repeats.get(agentId) ?? this.#repeat(agentId).finally(() => this.#repeats.delete(agentId));
    this.#repeats.set(agentId, running);
    return running;
  }

  /** Notes what `agentId` has accepted, and passes it to the other agents. Fails if one of them stays logged in. */
  async spread(agentId: string, setting: Setting): Promise<void> {
    const { method, params } = setting;
    const slot = slotOf(method, asObject(params)) as string;
    this.adopt(agentId);
    const others = [...this.#given.keys()].filter((other) => other !== agentId);
    for (const account of [this.#wanted, this.#given.get(agentId)]) {
      account?.delete(slot);
      if (!isLogout(method)) account?.set(slot, setting);
    }
    if (isLogin(method)) this.askedBy = undefined;
    const logOut = async (other: string): Promise<void> => {
      await this.request(other, method, params);
      this.#given.get(other)?.delete(slot);
    };
    if (isLogout(method)) await Promise.all(others.map(logOut));
    // An agent that refuses is tried again before its next request, which then fails with the cause.
    else await Promise.allSettled(others.map((other) => this.repeatOn(other)));
  }

  #missingFrom(account: Account): [string, Setting][] {
    return [...this.#wanted].filter(([slot, setting]) => account.get(slot) !== setting);
  }

  async #repeat(agentId: string): Promise<void> {
    for (let given = this.#given.get(agentId); given; given = this.#given.get(agentId)) {
      const [missing] = this.#missingFrom(given);
      if (!missing) return;
      const [slot, setting] = missing;
      const { method, params, needsPerson } = setting;
      if (!needsPerson) {
        await this.request(agentId, method, params).catch((error: unknown) => {
          // As in a recovery: a method's id alone chooses among what the agent has stored, and may be refused as done.
          if (!isAgentRefusal(error) || hasCredentials({ method, params: asObject(params) })) throw error;
        });
      }
      given.set(slot, setting);
    }
  }
}
