import type { Client } from "../client/index.js";
import type { AgentRequests } from "./agent-requests.js";
import type { Agents } from "./agents.js";
import type { Calls } from "./calls.js";
import type { Editor } from "./editor.js";
import type { Feed } from "./feed.js";

/** The parts of one endpoint, which stands between one editor and the daemon. */
export interface Context {
  client: Client;
  editor: Editor;
  agents: Agents;
  /** The editor's requests to agents. */
  calls: Calls;
  /** Agents' requests to the editor. */
  agentRequests: AgentRequests;
  /** The sessions that the editor has open, by id. */
  feeds: Map<string, Feed>;
  /** Ends the endpoint: it can no longer give the editor all that it is due. */
  onFault(error: unknown): void;
}
