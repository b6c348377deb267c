import type { Change, ResultOf } from "../../protocol/generated/types.js";
import type { Source } from "./source.js";

type TurnEnded = Change & { kind: "turnEnded" };

/** Reads from the change log how a delivery ended. Make it before the delivery. */
export class DeliveryEnd {
  /** Set once the delivery has ended. */
  stopReason: string | undefined;
  /** The turn that it ran in or steered, unless it was withdrawn. */
  turn: TurnEnded | undefined;
  #lastTurn: TurnEnded | undefined;

  private constructor(
    private readonly source: Source,
    private readonly sessionId: string,
    private after: number,
  ) {}

  static async from(source: Source, sessionId: string): Promise<DeliveryEnd> {
    return new DeliveryEnd(source, sessionId, (await source.call("listSessions", { limit: 1 })).changeCursor);
  }

  async catchUp(deliveryId: string): Promise<void> {
    for (let count = 1; count > 0 && this.stopReason === undefined; ) {
      const page: ResultOf<"changes"> = await this.source.call("changes", {
        after: this.after,
        kinds: ["turnEnded", "delivery"],
      });
      [this.after, count] = [page.cursor, page.changes.length];
      for (const change of page.changes.filter(({ sessionId }) => sessionId === this.sessionId)) {
        if (change.kind === "turnEnded") this.#lastTurn = change;
        else if (change.kind === "delivery" && change.deliveryId === deliveryId && change.turnState === "ended") {
          this.stopReason = change.stopReason ?? "end_turn";
          if (this.#lastTurn?.stopReason === this.stopReason) this.turn = this.#lastTurn;
        }
      }
    }
  }
}
