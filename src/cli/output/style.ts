import { styleText } from "node:util";
import type { Attention, State } from "../../protocol/generated/types.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "cyan";

/** Colour only on a terminal, and not with NO_COLOR. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export const STATE_STYLES: Record<State, Style> = {
  idle: "dim",
  running: "blue",
  requires_action: "yellow",
  done: "green",
};

export const ATTENTION_STYLES: Record<Attention, Style> = {
  request: "yellow",
  interrupted: "red",
  held: "yellow",
  failed: "red",
  unread: "green",
};
