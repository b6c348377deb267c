// The agent processes behind one editor. New sessions go on its home agent; a loaded one stays where it lives.
import { createHash, randomUUID } from "node:crypto";
import type { Client } from "../client/index.js";
import { ignore } from "../client/link/transport.js";
import { Acp, type AgentAbilities, abilitiesOf } from "../protocol/acp.js";
import type { Attachment, JsonObject, Launch } from "../protocol/generated/types.js";
import { asObject } from "../protocol/json.js";

export class Agents {
  /** Those that this endpoint owns, as far as it has heard. */
  readonly owned = new Set<string>();
  abilities: AgentAbilities = abilitiesOf({});
  /** Set once it has shaken hands. */
  homeId: string | undefined;
  /** The editor's, which every agent started for it gets. */
  handshakeParams: JsonObject = {};
  readonly #started = new Set<string>();
  #home: Promise<{ agentId: string; handshake: JsonObject }> | undefined;
  #family = "";

  constructor(
    private readonly client: Client,
    readonly launch: Launch,
  ) {}

  /**
   * A running agent that was launched and greeted alike answers for a new one, so an editor that only comes back to
   * its sessions starts no process. Such agents are known by the start of their ids.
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

  /** `null` if it is gone or, with `onlyIfFree`, someone else's. */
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

  /** Nobody would ever come back to an agent without sessions, so that one is stopped. */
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
