import stringWidth from "string-width";
import { oneLine } from "./format.js";
import { paint, type Style } from "./style.js";

const GAP = "  ";
const MIN_LAST_COLUMN = 20;

export interface Column<Row> {
  heading: string;
  text(row: Row): string;
  style?(row: Row): Style;
  alignRight?: boolean;
}

/** Aligned columns. On a terminal the last one is cut to fit. */
export function table<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  const cells = [columns.map(({ heading }) => heading), ...rows.map((row) => columns.map((c) => oneLine(c.text(row))))];
  const widths = columns.map((_, at) =>
    cells.reduce((widest, line) => Math.max(widest, stringWidth(line[at] ?? "")), 0),
  );
  const taken = widths.slice(0, -1).reduce((sum, width) => sum + width + GAP.length, 0);
  const room = process.stdout.columns ? Math.max(MIN_LAST_COLUMN, process.stdout.columns - taken) : Infinity;
  return cells.map((line, index) => {
    const row = rows[index - 1];
    const padded = columns.map((column, at) => {
      const cell = line[at] ?? "";
      const padding = " ".repeat((widths[at] ?? 0) - stringWidth(cell));
      const text = at === columns.length - 1 ? oneLine(cell, room) : cell;
      const style = row === undefined ? "bold" : column.style?.(row);
      const painted = style ? paint(style, text) : text;
      return column.alignRight ? padding + painted : painted + padding;
    });
    return padded.join(GAP).trimEnd();
  });
}
