// An ACP agent on two streams, and a plain client of the daemon.
import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../client/index.js";
import { ignore } from "../client/link/transport.js";
import { Acp } from "../protocol/acp.js";
import { messageOf } from "../protocol/errors.js";
import type { Launch } from "../protocol/generated/types.js";
import { MAX_FRAME_BYTES } from "../protocol/limits.js";
import { LineSplitter } from "../protocol/lines.js";
import { AgentRequests } from "./agent-requests.js";
import { Agents } from "./agents.js";
import { Calls } from "./calls.js";
import { Dispatcher } from "./dispatch.js";
import { Editor } from "./editor.js";
import { listen } from "./events.js";
import { Feeds } from "./feeds.js";
import { relay, showInterruption } from "./relay.js";

/** After the editor closes stdin, how long to wait for the responses to its requests, other than prompts. */
const LAST_ANSWERS_MS = 5000;
const LAST_OUTPUT_MS = 1000;
const LOOK_EVERY_MS = 20;

export interface EndpointOptions {
  launch: Launch;
  input: Readable;
  output: Writable;
  /** What makes our command line run the engine itself, for a sign-in in a terminal. */
  signInArgs: string[];
  onAgentLog(line: string): void;
  /** Aborted when the editor wants this process gone. Turns go on. */
  signal: AbortSignal;
}

/** The parts of one endpoint, which stands between one editor and the daemon. */
interface Parts {
  client: Client;
  editor: Editor;
  agents: Agents;
  feeds: Feeds;
  calls: Calls;
  agentRequests: AgentRequests;
  /** Ends the endpoint, which can no longer give the editor all that it is due. */
  onFault(error: unknown): void;
}

/** Each part uses only the parts made before it. The one way back is a feed's `onFrame`. */
function assemble(client: Client, { launch, output }: EndpointOptions, onFault: Parts["onFault"]): Parts {
  const editor = new Editor(output);
  const agents = new Agents(client, launch);
  const feeds = new Feeds({ client, editor, onFault, onFrame: (feed, frame) => relay(parts, feed, frame) });
  const calls = new Calls({ client, agents, feeds });
  const agentRequests = new AgentRequests({ client, editor, agents, calls, feeds });
  const parts: Parts = { client, editor, agents, feeds, calls, agentRequests, onFault };
  return parts;
}

const within = (timeoutMs: number, work: Promise<unknown>): Promise<unknown> =>
  Promise.race([work, delay(timeoutMs, undefined, { ref: false })]);

async function lastAnswers({ calls }: Parts, { queues }: Dispatcher): Promise<void> {
  await queues.emptied();
  while (calls.where(({ method }) => method !== Acp.prompt).length > 0)
    await delay(LOOK_EVERY_MS, null, { ref: false });
  await Promise.all(calls.finishing);
}

/** Ends every open request and turn with `error`, so that the editor is not left waiting. */
async function giveUp(parts: Parts, { queues }: Dispatcher, error: unknown): Promise<void> {
  parts.agentRequests.withdraw(() => true);
  const withdrawn = parts.calls.failAll(error);
  for (const feed of parts.feeds.values()) if (feed.isWorking) showInterruption(parts, feed, messageOf(error));
  await within(LAST_OUTPUT_MS, Promise.all([withdrawn, queues.emptied()]));
}

/** Resolves when the editor has left. Rejects if the daemon stops, or a feed cannot be read. */
export async function serveEditor(client: Client, options: EndpointOptions): Promise<void> {
  const { input, output, signInArgs, onAgentLog, signal } = options;
  let onFault: Parts["onFault"] = ignore;
  const parts = assemble(client, options, (error) => onFault(error));
  const { editor, agents, feeds } = parts;
  const dispatcher = new Dispatcher(parts, signInArgs);
  const lines = new LineSplitter(dispatcher, MAX_FRAME_BYTES);
  listen(parts, onAgentLog);
  try {
    await new Promise<unknown>((leave, fail) => {
      onFault = fail;
      client.on("link", ({ state }) => state === "closed" && fail(new Error("the acp-runtime daemon has stopped")));
      signal.addEventListener("abort", leave);
      output.on("error", leave);
      input.on("data", (chunk: Buffer) => lines.push(chunk)).on("error", leave);
      input.on("end", () => {
        lines.end();
        void within(LAST_ANSWERS_MS, lastAnswers(parts, dispatcher)).then(leave);
      });
    });
    // An open feed would take its agent over again as soon as the agent is released.
    feeds.clear();
    parts.calls.stopWatching();
    await Promise.all([...agents.owned].map((agentId) => agents.letGo(agentId)));
  } catch (error) {
    await giveUp(parts, dispatcher, error);
    throw error;
  } finally {
    input.destroy();
    await client.close();
    await within(LAST_OUTPUT_MS, editor.drained());
  }
}
