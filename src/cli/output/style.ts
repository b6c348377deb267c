import { styleText } from "node:util";
import type { State } from "../../protocol/generated/types.js";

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
