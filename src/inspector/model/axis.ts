// The timeline's geometry. Width is time, but for the pauses between turns and long waits, which may last all night.

import type { Interval } from "./intervals.js";
import { countBefore } from "./sorted.js";

/** A longer stretch in which nothing begins or ends is drawn as this long. */
const LONGEST_STRETCH_MS = 60_000;
/** Shares of the whole width. */
const [GAP, ALL_GAPS, NARROWEST_TURN] = [0.006, 0.15, 0.03];
/** An interval that would add less than this share to its row is not drawn, which limits the bars in a lane. */
const RESOLUTION = 0.003;
const MAX_ROWS = 3;

/** From a time to a share of the width. */
export type Axis = (time: number) => number;

export interface Bar {
  interval: Interval;
  left: number;
  width: number;
  row: number;
}

interface Stretch {
  from: number;
  to: number;
  weight: number;
}

const weightOf = (stretches: Stretch[]): number => stretches.reduce((total, { weight }) => total + weight, 0);

function stretchesOf({ startedAt, endedAt }: Interval, marks: number[], openEnd: number): Stretch[] {
  const end = Math.max(startedAt + 1, endedAt ?? openEnd);
  const inner = marks.slice(
    countBefore(marks, (mark) => mark <= startedAt),
    countBefore(marks, (mark) => mark < end),
  );
  return [...inner, end].map((to, index) => {
    const from = inner[index - 1] ?? startedAt;
    return { from, to, weight: Math.min(to - from, LONGEST_STRETCH_MS) };
  });
}

/** `within` is what went on in those turns. What has not ended lasts until `openEnd`. */
export function axisOf(turns: readonly Interval[], within: readonly Interval[], openEnd: number): Axis {
  const marks = within.flatMap(({ startedAt, endedAt = openEnd }) => [startedAt, endedAt]).sort((a, b) => a - b);
  const byTurn = turns.map((turn) => stretchesOf(turn, marks, openEnd));
  const least = weightOf(byTurn.flat()) * Math.min(NARROWEST_TURN, 1 / turns.length);
  const total = byTurn.reduce((sum, stretches) => sum + Math.max(least, weightOf(stretches)), 0);
  const gap = Math.min(GAP, ALL_GAPS / turns.length);
  let next = -gap;
  const placed = byTurn.flatMap((stretches) => {
    const scale = (Math.max(1, least / weightOf(stretches)) * (1 - gap * (turns.length - 1))) / total;
    next += gap;
    return stretches.map(({ from, to, weight }) => {
      const left = next;
      next += weight * scale;
      return { from, to, left, width: next - left };
    });
  });
  return (time) => {
    const stretch = placed[countBefore(placed, ({ from }) => from <= time) - 1];
    return stretch
      ? stretch.left + stretch.width * Math.min(1, (time - stretch.from) / (stretch.to - stretch.from))
      : 0;
  };
}

/** Intervals that overlap in time go in rows of their own. */
export function barsOf(intervals: readonly Interval[], axis: Axis, openEnd: number): Bar[] {
  const rows: { endedAt: number; right: number }[] = [];
  const bars: Bar[] = [];
  for (const interval of intervals) {
    const { startedAt, endedAt = openEnd } = interval;
    const free = rows.findIndex((row) => row.endedAt <= startedAt);
    const row = free === -1 ? Math.min(rows.length, MAX_ROWS - 1) : free;
    // An interval that ends just as the next turn begins is drawn in its own turn.
    const [left, right] = [axis(startedAt), axis(Math.max(startedAt, endedAt - 0.001))];
    const drawnUpTo = rows[row]?.right ?? -1;
    const isDrawn = right - drawnUpTo >= RESOLUTION;
    rows[row] = { endedAt, right: isDrawn ? right : drawnUpTo };
    if (isDrawn) bars.push({ interval, left, width: right - left, row });
  }
  return bars;
}
