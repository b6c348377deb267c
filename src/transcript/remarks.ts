// Notices, compactions and messages between sessions. Released programs know four kinds of item and three roles, and
// take the agent's messages for its answer, so each of these is a thought with a `remark`.
import { isFinalToolStatus } from "../protocol/acp.js";
import type { MessageItem, Remark } from "../protocol/generated/types.js";
import { joinBlocks } from "./content.js";
import type { RemarkEdit } from "./edits.js";
import { type Floors, isInReach, ownId, type Place, type Slot, type Slots } from "./slots.js";

/** `isOpen` marks a compaction that may yet end in a later turn. */
type RemarkSlot = Slot<MessageItem> & { isOpen?: boolean };

export class Remarks {
  readonly #byKey = new Map<string, RemarkSlot>();

  constructor(private readonly slots: Slots) {}

  adopt(slot: RemarkSlot, { type, status }: Remark): void {
    slot.isOpen = type === "compaction" && !isFinalToolStatus(status);
    this.#byKey.set(`${type}:${slot.item.id}`, slot);
  }

  apply({ sequence, recordedAt }: Place, edit: RemarkEdit, floors: Floors): void {
    const { about: type, id = ownId(sequence), fields, blocks } = edit;
    let slot = this.#byKey.get(`${type}:${id}`);
    const mayBeLate = type === "compaction" ? slot?.isOpen && fields.status !== "in_progress" : blocks === undefined;
    if (!slot || !isInReach(slot, sequence, mayBeLate ? floors.reopen : floors.turn)) {
      slot = this.slots.add<MessageItem>({ kind: "message", id, sequence, recordedAt, role: "thought", content: [] });
      if (type !== "notice") this.#byKey.set(`${type}:${id}`, slot);
    }
    slot.touchedAt = sequence;
    slot.isOpen = type === "compaction" && !isFinalToolStatus(fields.status);
    const given = Object.entries({ ...slot.item.remark, ...fields }).filter(([, value]) => value !== null);
    const remark: Remark = { type, ...Object.fromEntries(given) };
    if (type === "compaction") remark.status ??= "in_progress";
    const kept = edit.isChunk || blocks === undefined ? slot.item.content : [];
    this.slots.replace(slot, { ...slot.item, content: joinBlocks(kept, blocks ?? []), remark });
  }
}
