// Replays a session's history from the journal, for an editor that joins the session.

import type { Client } from "../client/index.js";
import { Acp, hasFailed, reopensSession, updateOf } from "../protocol/acp.js";
import { kindOf } from "../protocol/frame.js";
import type { JsonObject, PendingRequest, RequestId } from "../protocol/generated/types.js";
import { asArray, asObject, isObject } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import type { Editor } from "./editor.js";
import { type FeedFrame, readPage } from "./feed.js";
import { announcedSubagent, showPrompt } from "./relay.js";

/** Updates that describe only the moment at which they were sent, and so are not replayed. */
const NO_HISTORY = new Set<unknown>(["state_update", "replay_complete", "notice", "prompt_suggestions_update"]);

export interface HistoryDependencies {
  client: Pick<Client, "call">;
  editor: Pick<Editor, "send" | "update" | "isBehind" | "drained">;
  agents: Pick<Agents, "abilities">;
}

export interface Past {
  openRequests: PendingRequest[];
  /** The agent's latest `state_update`. */
  state: JsonObject | undefined;
  subagents: Set<string>;
  /** What agents that predate config options offer, with the model last chosen. */
  models?: JsonObject;
}

/** Pages of frames up to `lastSequence`, from the session's base: the agent's last replay of the whole history. */
async function* framesUpTo(
  deps: HistoryDependencies,
  sessionId: string,
  lastSequence: number,
): AsyncGenerator<FeedFrame[]> {
  const { client, editor } = deps;
  for (let cursor: number | undefined; cursor === undefined || cursor < lastSequence; ) {
    if (editor.isBehind) await editor.drained();
    const page = await readPage(client, sessionId, cursor);
    yield page.filter(({ sequence }) => sequence <= lastSequence);
    cursor = page.at(-1)?.sequence ?? lastSequence;
  }
}

/** Without `isShown`, the editor is sent nothing, and the history is read only for the result. */
export async function replayHistory(
  deps: HistoryDependencies,
  sessionId: string,
  lastSequence: number,
  isShown: boolean,
): Promise<Past> {
  const past: Past = { openRequests: [], state: undefined, subagents: new Set() };
  // The replay that opens the session is the history itself, even after the response. Any later one only repeats it.
  let [isOpened, isRepeating] = [false, false];
  let promptBlocks: string[] = [];
  let modelRequest: JsonObject | undefined;

  function takeResponse(response: JsonObject): void {
    isOpened = true;
    const { models } = asObject(response.result);
    if (isObject(models)) past.models = models;
    else if (past.models && modelRequest?.id === response.id && !hasFailed(response)) {
      past.models = { ...past.models, currentModelId: asObject(modelRequest?.params).modelId };
    }
  }

  function takeUpdate({ message, replay }: FeedFrame): void {
    const update = updateOf(message);
    const { sessionUpdate: kind, content } = update;
    if (kind === "state_update" && !replay) past.state = update;
    if ((replay && isRepeating) || NO_HISTORY.has(kind)) return;
    const childId = announcedSubagent(update);
    if (childId !== undefined) past.subagents.add(childId);
    const isEcho = kind === "user_message_chunk" && promptBlocks.includes(JSON.stringify(content));
    if (isShown && !isEcho) deps.editor.send(message);
  }

  for await (const frames of framesUpTo(deps, sessionId, lastSequence)) {
    for (const frame of frames) {
      const { sequence, direction, message } = frame;
      const { id, method, params } = message;
      if (direction === "out") {
        if (isOpened && (reopensSession(String(method)) || method === Acp.fork)) isRepeating = true;
        if (method === Acp.setModel) modelRequest = message;
        if (isShown) showPrompt(deps, sessionId, message);
        if (method === Acp.prompt && deps.agents.abilities.protocolVersion < 2) {
          promptBlocks = asArray(asObject(params).prompt).map((block) => JSON.stringify(block));
        }
      } else if (kindOf(message) === "response") takeResponse(message);
      else if (kindOf(message) === "request") {
        past.openRequests.push({ id: id as RequestId, method: method as string, params, sessionId, sequence });
      } else if (method === Acp.update) takeUpdate(frame);
    }
  }
  return past;
}
