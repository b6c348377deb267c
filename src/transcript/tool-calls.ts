import { isFinalToolStatus } from "../protocol/acp.js";
import type { JsonObject, ToolCallItem } from "../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../protocol/json.js";
import type { ToolEdit } from "./edits.js";
import { isInReach, type Place, type Slot, type Slots } from "./slots.js";
import type { Terminals } from "./terminals.js";

type ToolCall = ToolCallItem["toolCall"];
export type CallSlot = Slot<ToolCallItem> & { isVersion1?: boolean };

/** On version 1 a `null` in these means "unchanged". */
const NEVER_CLEARED_ON_VERSION_1 = new Set(["title", "name", "kind", "status"]);
/** Version 1 has no updates for terminals; Claude and Codex put their output under these keys of `_meta`. */
const META_OUTPUT_KEYS = ["terminal_output", "terminal_output_delta"];

/** Whether the edit reads like a call's first. Version 2 does not say, and agents reuse ids after a restart. */
function looksLikeStart({ announces, fields: { title, kind, status } }: ToolEdit): boolean {
  if (announces) return true;
  if (typeof title !== "string" || isFinalToolStatus(status)) return false;
  return typeof kind === "string" || typeof status === "string";
}

function patched(stored: JsonObject, fields: JsonObject, keepsOnNull?: Set<string>): JsonObject {
  const given = Object.entries(fields).filter(([name, value]) => value !== null || !keepsOnNull?.has(name));
  const merged = Object.entries({ ...stored, ...Object.fromEntries(given) });
  return Object.fromEntries(merged.filter(([, value]) => value !== null && value !== undefined));
}

function patchedCall({ item: { toolCall }, isVersion1 }: CallSlot, { fields, appended }: ToolEdit): ToolCall {
  const next = patched(toolCall, fields, isVersion1 ? NEVER_CLEARED_ON_VERSION_1 : undefined);
  if (isObject(fields._meta)) next._meta = patched(asObject(toolCall._meta), fields._meta);
  if (isObject(appended)) next.content = [...asArray(next.content), appended];
  return next as ToolCall;
}

const runsInBackground = (toolCall: ToolCall): boolean =>
  Boolean(asObject(asObject(toolCall._meta).alwith).runInBackground);

export class ToolCalls {
  readonly #byId = new Map<string, CallSlot>();
  readonly #open = new Set<CallSlot>();
  /** Calls whose first frame here read like a later one. A fold that began midway may have missed their start. */
  readonly unannounced: CallSlot[] = [];

  constructor(
    private readonly slots: Slots,
    private readonly terminals: Terminals,
  ) {}

  adopt(slot: CallSlot): void {
    this.#byId.set(slot.item.id, slot);
    this.#track(slot, asArray(slot.item.toolCall.content), slot.item.sequence);
  }

  /** The sequence at which the latest call with that id began. */
  startOf(id: string): number | undefined {
    return this.#byId.get(id)?.item.sequence;
  }

  apply({ sequence, recordedAt }: Place, edit: ToolEdit, floor: number): CallSlot {
    const { id } = edit;
    const isStart = looksLikeStart(edit);
    let slot = this.#byId.get(id);
    if (!slot || (isStart && !isInReach(slot, sequence, floor))) {
      slot = this.slots.add<ToolCallItem>({ kind: "toolCall", id, sequence, recordedAt, toolCall: { toolCallId: id } });
      this.#byId.set(id, slot);
      if (!isStart) this.unannounced.push(slot);
    }
    slot.touchedAt = sequence;
    slot.isVersion1 ||= edit.announces;
    this.slots.replace(slot, { ...slot.item, toolCall: patchedCall(slot, edit) });
    const named = { type: "terminal", terminalId: edit.terminalId };
    this.#track(slot, [...asArray(edit.fields.content), edit.appended, named], sequence);
    this.#takeMetaOutput(slot, asObject(edit.fields._meta), sequence);
    return slot;
  }

  /** Settles the calls that a turn's end cut short. Work in the background ends only with the agent. */
  endTurn(stopReason: string, turnFloor: number): void {
    for (const slot of this.#open) {
      const { toolCall, sequence } = slot.item;
      const isUnderWay =
        runsInBackground(toolCall) || toolCall.status === "in_progress" || toolCall.status === "paused";
      const isOfTurn = sequence > turnFloor;
      const isCutShort =
        stopReason === "interrupted"
          ? isOfTurn || isUnderWay
          : stopReason === "cancelled" && isOfTurn && !runsInBackground(toolCall);
      if (isCutShort) this.slots.replace(slot, { ...slot.item, toolCall: { ...toolCall, status: stopReason } });
      if (isCutShort || !isUnderWay) this.#open.delete(slot);
    }
  }

  #track(slot: CallSlot, content: unknown[], sequence: number): void {
    const { status } = slot.item.toolCall;
    if (isFinalToolStatus(status) || status === "interrupted") this.#open.delete(slot);
    else this.#open.add(slot);
    for (const { type, terminalId } of content.map(asObject)) {
      if (type === "terminal" && typeof terminalId === "string") this.terminals.link(slot, terminalId, sequence);
    }
  }

  #takeMetaOutput(slot: CallSlot, meta: JsonObject, sequence: number): void {
    for (const key of META_OUTPUT_KEYS) {
      const { terminal_id: terminalId, data: text } = asObject(meta[key]);
      if (typeof text !== "string") continue;
      const id = asString(terminalId) ?? slot.item.id;
      this.terminals.link(slot, id, sequence);
      this.terminals.apply(sequence, { type: "terminal", id, replaces: false, output: { text } });
    }
  }
}
