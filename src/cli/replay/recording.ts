import type { Frame } from "../../protocol/frame.js";
import type { Catalog } from "../../runstate/catalog.js";

export type RecordedFrame = Pick<Frame, "sequence" | "recordedAt" | "direction" | "kind" | "line"> &
  Partial<Pick<Frame, "replay" | "aside">>;

export interface Recording {
  sessionId: string;
  /** Of ACP. */
  version: number;
  offers: Pick<Catalog, "modes" | "models" | "configOptions">;
  /** Each call starts over. */
  frames(): Iterable<RecordedFrame>;
}
