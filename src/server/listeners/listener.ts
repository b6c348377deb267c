import type { Events } from "../../protocol/generated/types.js";

export interface Listener {
  /** Its own part of the `ready` event. */
  ready: Pick<Events["ready"], "transport" | "url" | "port" | "path">;
  close(): void;
}
