// The agent processes behind one editor. New sessions go on its home agent; a loaded one stays where it lives.
import { createHash, randomUUID } from "node:crypto";
import type { Client } from "../client/index.js";
import { ignore } from "../client/link/transport.js";
import { Acp, type AgentAbilities, abilitiesOf } from "../protocol/acp.js";
import type { Attachment, JsonObject, Launch } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";

export class Agents {
  /** The ids of the agents that this endpoint owns, as of the latest event. */
  readonly owned = new Set<string>();
  abilities: AgentAbilities = abilitiesOf({});
  /** The home agent's id, once that agent has answered `initialize`. */
  homeId: string | undefined;
  /** The editor's `initialize` params. Every agent that is started for this editor gets them. */
  handshakeParams: JsonObject = {};
  readonly #started = new Set<string>();
  #home: Promise<{ agentId: string; handshake: JsonObject }> | undefined;
  #family = "";

  constructor(
    private readonly client: Client,
    readonly launch: Launch,
  ) {}

  /**
   * Reuses the handshake of a running agent with the same launch and `initialize` params, so an editor that only
   * returns to its sessions starts no process. Such agents share an id prefix, the family.
   */
  async shakeHands(params: unknown): Promise<JsonObject> {
    const { engine, program, args } = this.launch;
    const digest = createHash("sha256").update(JSON.stringify([program, args, params]));
    this.#family = `${engine}-${digest.digest("hex").slice(0, 8)}-`;
    this.handshakeParams = asObject(params);
    const running = await this.client.call("agents");
    const twin = running.find(({ agentId, handshake }) => handshake && agentId.startsWith(this.#family));
    const handshake = twin?.handshake ?? (await this.#startHome()).handshake;
    this.abilities = abilitiesOf(handshake);
    return handshake;
  }

  async home(): Promise<string> {
    return (await this.#startHome()).agentId;
  }

  /** For an agent that this endpoint is about to start. */
  newId(): string {
    const agentId = this.#family + randomUUID().slice(0, 8);
    this.#started.add(agentId);
    this.owned.add(agentId);
    return agentId;
  }

  isOurs(agentId: string): boolean {
    return this.#started.has(agentId) || this.owned.has(agentId);
  }

  /** Takes the agent over. Gives `null` if the agent is gone or, with `onlyIfFree`, has another owner. */
  async claim(agentId: string, onlyIfFree = false): Promise<Attachment | null> {
    const ifOwner = onlyIfFree ? this.client.info.connection : undefined;
    const attachment = await this.client.call("attachAgent", { agentId, ifOwner }).catch(() => null);
    if (attachment) this.owned.add(agentId);
    return attachment;
  }

  onExit(agentId: string): void {
    this.owned.delete(agentId);
    this.#started.delete(agentId);
    if (agentId === this.homeId) this.homeId = this.#home = undefined;
  }

  /** Releases an agent that has sessions. Nobody would return to an agent without any, so that agent is stopped. */
  async letGo(agentId: string): Promise<void> {
    const { client } = this;
    const release = async (): Promise<null> => {
      const sessionId = (await client.call("runStates")).find((one) => one.agentId === agentId)?.sessionId;
      return sessionId ? client.call("releaseSession", { sessionId }) : client.call("stop", { agentId });
    };
    await release().catch(ignore);
  }

  #startHome(): Promise<{ agentId: string; handshake: JsonObject }> {
    this.#home ??= this.#start().catch((error: unknown) => {
      this.#home = undefined;
      throw error;
    });
    return this.#home;
  }

  async #start(): Promise<{ agentId: string; handshake: JsonObject }> {
    const { client, launch } = this;
    const agentId = this.newId();
    try {
      await client.call("start", { agentId, launch });
      const result = await client.call("acpRequest", {
        agentId,
        method: Acp.initialize,
        params: this.handshakeParams,
      });
      this.homeId = agentId;
      return { agentId, handshake: asObject(result) };
    } catch (error) {
      await client.call("stop", { agentId }).catch(ignore);
      this.onExit(agentId);
      throw error;
    }
  }
}
