import type { ToolCallItem } from "../protocol/generated/types.js";
import type { TerminalEdit } from "./edits.js";
import { type Floors, isInReach, type Slot, type Slots } from "./slots.js";

type CallSlot = Slot<ToolCallItem>;

/** One terminal as one tool call shows it. Each has a decoder, since a chunk may end within a character. */
interface Screen {
  call: CallSlot;
  text: string;
  decoder: TextDecoder;
  /** The last frame in which the call named the terminal. */
  namedAt: number;
  /** The text before a later turn first wrote to it. That output may prove to be another call's. */
  earlier?: { text: string; touchedAt: number } | undefined;
}

function bytesOf(base64: string): Uint8Array {
  let binary: string;
  try {
    binary = atob(base64);
  } catch {
    return new TextEncoder().encode("\ufffd");
  }
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Brings terminals' output to the tool calls that show them. */
export class Terminals {
  readonly #screensOfTerminal = new Map<string, Set<Screen>>();
  readonly #screensOfCall = new Map<CallSlot, Map<string, Screen>>();
  /** Output may come before the call that shows it. Oldest first. */
  readonly #recent = new Set<{ touchedAt: number; edit: TerminalEdit; floor: number }>();

  constructor(private readonly slots: Slots) {}

  /** A terminal that is named in a later turn has, from that turn on, no more to do with the calls that showed it. */
  link(call: CallSlot, terminalId: string, sequence: number, floors: Floors): void {
    const isNew = !this.#screensOfCall.get(call)?.has(terminalId);
    const screen = Object.assign(this.#screenOf(call, terminalId), { namedAt: sequence, earlier: undefined });
    const screens = this.#screensOfTerminal.get(terminalId) ?? new Set();
    this.#screensOfTerminal.set(terminalId, screens.add(screen));
    for (const other of screens) {
      if (other.namedAt > floors.turn) continue;
      screens.delete(other);
      const { earlier } = other;
      if (earlier && isInReach(earlier, sequence, floors.turn)) this.#show(other, earlier.text);
    }
    if (!isNew) return;
    for (const recent of this.#recent) {
      const isForCall = recent.edit.id === terminalId && call.item.sequence >= recent.floor;
      if (isForCall && isInReach(recent, sequence, floors.turn)) this.#write(screen, recent.edit);
    }
  }

  /** For output that comes within the call's own update. */
  writeTo(call: CallSlot, terminalId: string, text: string): void {
    const screen = this.#screenOf(call, terminalId);
    screen.earlier = undefined;
    this.#show(screen, screen.text + text);
  }

  /** Calls from before `floor` are left alone: replayed output belongs only to calls that the replay added. */
  apply(sequence: number, edit: TerminalEdit, floors: Floors, floor = 0): void {
    for (const recent of this.#recent) {
      if (isInReach(recent, sequence)) break;
      this.#recent.delete(recent);
    }
    this.#recent.add({ touchedAt: sequence, edit, floor });
    for (const screen of this.#screensOfTerminal.get(edit.id) ?? []) {
      if (screen.call.item.sequence < floor || screen.namedAt <= floors.reopen) continue;
      const isFirstOfTurn = Math.max(screen.namedAt, screen.earlier?.touchedAt ?? -1) <= floors.turn;
      if (isFirstOfTurn) screen.earlier = { text: screen.text, touchedAt: sequence };
      this.#write(screen, edit);
    }
  }

  #screenOf(call: CallSlot, terminalId: string): Screen {
    const screens = this.#screensOfCall.get(call) ?? new Map<string, Screen>();
    // A call from an earlier page brings the output that it had.
    const text = screens.size === 0 ? (call.item.terminalOutput ?? "") : "";
    const screen = screens.get(terminalId) ?? { call, text, decoder: new TextDecoder(), namedAt: -1 };
    this.#screensOfCall.set(call, screens.set(terminalId, screen));
    return screen;
  }

  #write(screen: Screen, { replaces, output }: TerminalEdit): void {
    if (replaces) screen.decoder = new TextDecoder();
    const added = "text" in output ? output.text : screen.decoder.decode(bytesOf(output.base64), { stream: true });
    this.#show(screen, replaces ? added : screen.text + added);
  }

  #show(screen: Screen, shown: string): void {
    screen.text = shown;
    let terminalOutput = "";
    for (const { text } of this.#screensOfCall.get(screen.call)?.values() ?? []) terminalOutput += text;
    this.slots.replace(screen.call, { ...screen.call.item, terminalOutput });
  }
}
