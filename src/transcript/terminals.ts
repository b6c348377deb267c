import type { ToolCallItem } from "../protocol/generated/types.js";
import type { TerminalEdit } from "./edits.js";
import { isInReach, type Slot, type Slots } from "./slots.js";

type CallSlot = Slot<ToolCallItem>;

/** One terminal as one tool call shows it. Each has a decoder, since a chunk may end within a character. */
interface Screen {
  call: CallSlot;
  text: string;
  decoder: TextDecoder;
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
  readonly #screensOfTerminal = new Map<string, Screen[]>();
  readonly #screensOfCall = new Map<CallSlot, Map<string, Screen>>();
  /** Output may come before the call that shows it. Oldest first. */
  readonly #recent = new Set<{ touchedAt: number; edit: TerminalEdit; floor: number }>();

  constructor(private readonly slots: Slots) {}

  link(call: CallSlot, terminalId: string, sequence: number): void {
    const screens = this.#screensOfCall.get(call) ?? new Map<string, Screen>();
    if (screens.has(terminalId)) return;
    // A call from an earlier page brings the output that it had.
    const text = screens.size === 0 ? (call.item.terminalOutput ?? "") : "";
    const screen = { call, text, decoder: new TextDecoder() };
    this.#screensOfCall.set(call, screens.set(terminalId, screen));
    this.#screensOfTerminal.set(terminalId, [...(this.#screensOfTerminal.get(terminalId) ?? []), screen]);
    for (const recent of this.#recent) {
      const isForCall = recent.edit.id === terminalId && call.item.sequence >= recent.floor;
      if (isForCall && isInReach(recent, sequence)) this.#write(screen, recent.edit);
    }
  }

  /** Calls from before `floor` are left alone: replayed output belongs only to calls that the replay added. */
  apply(sequence: number, edit: TerminalEdit, floor = 0): void {
    for (const recent of this.#recent) {
      if (isInReach(recent, sequence)) break;
      this.#recent.delete(recent);
    }
    this.#recent.add({ touchedAt: sequence, edit, floor });
    for (const screen of this.#screensOfTerminal.get(edit.id) ?? []) {
      if (screen.call.item.sequence >= floor) this.#write(screen, edit);
    }
  }

  #write(screen: Screen, { replaces, output }: TerminalEdit): void {
    if (replaces) Object.assign(screen, { text: "", decoder: new TextDecoder() });
    screen.text += "text" in output ? output.text : screen.decoder.decode(bytesOf(output.base64), { stream: true });
    let terminalOutput = "";
    for (const { text } of this.#screensOfCall.get(screen.call)?.values() ?? []) terminalOutput += text;
    this.slots.replace(screen.call, { ...screen.call.item, terminalOutput });
  }
}
