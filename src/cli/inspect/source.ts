import type { SourceInfo } from "../../inspector/source.js";
import type { Transport } from "../../server/transport.js";

/** Whatever answers the page in the runtime's protocol. */
export interface Source {
  describe(): SourceInfo;
  accept(page: Transport): void;
  startDaemon?(): Promise<void>;
}
