// When turns, tool calls and waits for a person began and ended.
import {
  Acp,
  isFinalToolStatus,
  isQuestion,
  isToolCallUpdate,
  permissionSubject,
  updateOf,
} from "../../protocol/acp.js";
import { NOTE_PREFIX } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject, asString } from "../../protocol/json.js";
import { label } from "./format.js";
import { previewOf, type WireFrame } from "./wire-frame.js";

export interface Interval {
  /** The sequence of the frame that began the interval. */
  sequence: number;
  title: string;
  startedAt: number;
  endedAt?: number;
  outcome?: string | undefined;
}

function end(interval: Interval | undefined, { recordedAt }: WireFrame, outcome: unknown): void {
  if (interval && interval.endedAt === undefined)
    Object.assign(interval, { endedAt: recordedAt, outcome: asString(outcome) });
}

function begin(lane: Interval[], { sequence, recordedAt }: WireFrame, title: string): Interval {
  const interval = { sequence, title, startedAt: recordedAt };
  lane.push(interval);
  return interval;
}

export class Intervals {
  readonly turns: Interval[] = [];
  readonly tools: Interval[] = [];
  readonly waits: Interval[] = [];
  readonly #toolsById = new Map<unknown, Interval>();
  readonly #toolsOfTurn: Interval[] = [];

  add(frame: WireFrame, message: JsonObject): void {
    if (frame.replay) return;
    const [update, params] = [updateOf(message), asObject(message.params)];
    const call = isToolCallUpdate(update) ? update : permissionSubject(params);
    if (this.#isUsedAgain(call)) this.#toolsById.delete(call.toolCallId);
    frame.toolTitle = this.#toolsById.get(call.toolCallId ?? update.toolCallId)?.title;
    const isRequest = frame.kind === "request";
    if (isRequest && frame.method === Acp.prompt) this.#beginTurn(frame, previewOf(frame));
    else if (frame.update === "state_update" && update.state === "running")
      this.#beginTurn(frame, "Begun by the agent");
    else if (isToolCallUpdate(update)) this.#onTool(frame, update);
    else if (isRequest && isQuestion(frame.method)) begin(this.waits, frame, previewOf(frame));
    else if (frame.method === `${NOTE_PREFIX}requestClosed`) {
      end(
        this.waits.findLast(({ sequence }) => sequence === params.sequence),
        frame,
        params.cause,
      );
    } else if (frame.method === `${NOTE_PREFIX}turnEnded`) {
      end(this.turns.at(-1), frame, params.stopReason);
      for (const tool of this.#toolsOfTurn.splice(0)) end(tool, frame, "unfinished");
    }
  }

  #beginTurn(frame: WireFrame, title: string): void {
    const last = this.turns.at(-1);
    if (!last || last.endedAt !== undefined) begin(this.turns, frame, title);
  }

  /** An ended call's id begins another call, unless the update may be late news of the first. */
  #isUsedAgain({ toolCallId, sessionUpdate, title, status }: JsonObject): boolean {
    const interval = this.#toolsById.get(toolCallId);
    if (interval?.endedAt === undefined) return false;
    const isOfTurn = this.#toolsOfTurn.includes(interval);
    const isNamed = sessionUpdate === "tool_call" || typeof title === "string";
    if (!isFinalToolStatus(status)) return status === "pending" || (isNamed && (!isOfTurn || status !== undefined));
    return isNamed && !isOfTurn && (sessionUpdate === "tool_call" || interval.outcome !== "unfinished");
  }

  #onTool(frame: WireFrame, { toolCallId, title, status }: JsonObject): void {
    let interval = this.#toolsById.get(toolCallId);
    if (!interval) {
      interval = begin(this.tools, frame, label(asString(toolCallId) ?? ""));
      this.#toolsById.set(toolCallId, interval);
      this.#toolsOfTurn.push(interval);
    }
    if (typeof title === "string") interval.title = label(title);
    if (isFinalToolStatus(status)) end(interval, frame, status);
  }
}
