// An ACP agent on two streams, and a plain client of the daemon.
import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../client/index.js";
import { Acp } from "../protocol/acp.js";
import { messageOf } from "../protocol/errors.js";
import type { Launch } from "../protocol/generated/types.js";
import { MAX_FRAME_BYTES } from "../protocol/limits.js";
import { LineSplitter } from "../protocol/lines.js";
import { AgentRequests } from "./agent-requests.js";
import { Agents } from "./agents.js";
import { Calls } from "./calls.js";
import type { Context } from "./context.js";
import { Dispatcher } from "./dispatch.js";
import { Editor } from "./editor.js";
import { listen } from "./events.js";
import { showInterruption } from "./relay.js";

/** How long the end of input waits for answers that are due, other than a turn's. */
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

const within = (timeoutMs: number, work: Promise<unknown>): Promise<unknown> =>
  Promise.race([work, delay(timeoutMs, undefined, { ref: false })]);

async function lastAnswers({ calls }: Context, { queues }: Dispatcher): Promise<void> {
  await queues.emptied();
  while (calls.where(({ method }) => method !== Acp.prompt).length > 0)
    await delay(LOOK_EVERY_MS, null, { ref: false });
}

/** Leaves the editor waiting for nothing. */
async function giveUp(context: Context, { queues }: Dispatcher, error: unknown): Promise<void> {
  context.agentRequests.withdraw(() => true);
  context.calls.fail(() => true, error);
  for (const feed of context.feeds.values()) if (feed.isWorking) showInterruption(context, feed, messageOf(error));
  await within(LAST_OUTPUT_MS, queues.emptied());
}

/** Resolves when the editor has left, and fails if the daemon does. */
export async function serveEditor(client: Client, options: EndpointOptions): Promise<void> {
  const { launch, input, output, signInArgs, onAgentLog, signal } = options;
  const [editor, agents] = [new Editor(output), new Agents(client, launch)];
  const context = { client, editor, agents, feeds: new Map() } as Context;
  Object.assign(context, { calls: new Calls(context), agentRequests: new AgentRequests(context) });
  const dispatcher = new Dispatcher(context, signInArgs);
  const lines = new LineSplitter(dispatcher, MAX_FRAME_BYTES);
  listen(context, onAgentLog);
  try {
    await new Promise<unknown>((leave, fail) => {
      context.onFault = fail;
      client.on("link", ({ state }) => state === "closed" && fail(new Error("the acp-runtime daemon has stopped")));
      signal.addEventListener("abort", leave);
      output.on("error", leave);
      input.on("data", (chunk: Buffer) => lines.push(chunk)).on("error", leave);
      input.on("end", () => {
        lines.end();
        void within(LAST_ANSWERS_MS, lastAnswers(context, dispatcher)).then(leave);
      });
    });
    // No more is claimed for an editor that has left.
    context.feeds.clear();
    await Promise.all([...agents.owned].map((agentId) => agents.letGo(agentId)));
  } catch (error) {
    await giveUp(context, dispatcher, error);
    throw error;
  } finally {
    input.destroy();
    await client.close();
    await within(LAST_OUTPUT_MS, editor.drained());
  }
}
