import { Acp, acpNotification, acpRequest } from "../../protocol/acp.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { safeJson } from "../output/format.js";
import { print } from "../output/print.js";

/** The client at the other end of stdio. */
export class Peer {
  readonly #waiting = new Map<unknown, (response: JsonObject) => void>();
  #nextId = 0;

  send(message: JsonObject): Promise<void> {
    return print(`${safeJson(message)}\n`);
  }

  update(sessionId: string, update: JsonObject): Promise<void> {
    return this.send(acpNotification(Acp.update, { sessionId, update }));
  }

  async ask(method: string, params: unknown): Promise<{ id: number; response: Promise<JsonObject> }> {
    const id = this.#nextId++;
    const response = new Promise<JsonObject>((resolve) => this.#waiting.set(id, resolve));
    await this.send(acpRequest(id, method, params));
    return { id, response };
  }

  onResponse(response: JsonObject): void {
    this.#waiting.get(response.id)?.(response);
    this.#waiting.delete(response.id);
  }
}
