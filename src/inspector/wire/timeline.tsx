import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { axisOf, type Bar, barsOf } from "../model/axis.js";
import { duration, label, plural } from "../model/format.js";
import type { Interval } from "../model/intervals.js";
import { now } from "../model/time.js";
import type { WireLog } from "../model/wire-log.js";
import { arrowsAmong } from "../parts/keys.js";
import type { Selection } from "./row.js";

const BAR_ROW_PIXELS = 20;
/** A bar with a smaller share of the width has no room for its title. */
const TITLED_FROM = 0.04;

const percent = (share: number): string => `${(100 * share).toFixed(3)}%`;

interface LaneProps {
  name: string;
  bars: Bar[];
  openEnd: number;
  onPick(interval: Interval): void;
}

function Lane({ name, bars, openEnd, onPick }: LaneProps): VNode {
  const rows = Math.max(0, ...bars.map(({ row }) => row)) + 1;
  return (
    <>
      <span class="lane-name">{name}</span>
      <div
        class="lane"
        role="toolbar"
        aria-label={name}
        style={{ height: `${rows * BAR_ROW_PIXELS}px` }}
        onKeyDown={arrowsAmong("button", "ArrowLeft", "ArrowRight")}
      >
        {bars.map(({ interval, left, width, row }, index) => {
          const { title, startedAt, endedAt = openEnd, outcome = "open" } = interval;
          const description = `${title} · ${duration(endedAt - startedAt)} · ${label(outcome)}`;
          return (
            <button
              type="button"
              key={interval.sequence}
              title={description}
              aria-label={description}
              data-outcome={outcome}
              tabIndex={index === 0 ? 0 : -1}
              style={{ left: percent(left), width: percent(width), top: `${row * BAR_ROW_PIXELS}px` }}
              onClick={() => onPick(interval)}
            >
              {width >= TITLED_FROM && title}
            </button>
          );
        })}
      </div>
    </>
  );
}

/** Choosing a turn shows it alone; choosing any bar selects the frame that began it. */
export function Timeline({
  log,
  isLive,
  selected,
  onSelect,
}: Selection & { log: WireLog; isLive: boolean }): VNode | null {
  const [zoomed, setZoomed] = useState<Interval | undefined>(undefined);
  const { intervals } = log;
  const lastFrameAt = log.frames.at(-1)?.recordedAt ?? 0;
  const openEnd =
    isLive && intervals.turns.at(-1)?.endedAt === undefined ? Math.max(now.value, lastFrameAt) : lastFrameAt;
  const turns = zoomed ? [zoomed] : intervals.turns;
  const [from, to] = [turns[0]?.startedAt ?? 0, turns.at(-1)?.endedAt ?? openEnd];
  const { axis, lanes } = useMemo(() => {
    const inView = (lane: Interval[]): Interval[] =>
      lane.filter(({ sequence, startedAt }) => sequence >= (turns[0]?.sequence ?? 0) && startedAt <= to);
    const [tools, waits] = [inView(intervals.tools), inView(intervals.waits)];
    const axis = axisOf(turns, [...tools, ...waits], openEnd);
    const lanes = Object.entries({ Turns: turns, Tools: tools, Waits: waits });
    return { axis, lanes: lanes.map(([name, lane]) => ({ name, bars: barsOf(lane, axis, openEnd) })) };
  }, [log.revision.value, zoomed, openEnd]);
  if (turns.length === 0) return null;

  function pick(interval: Interval): void {
    if (intervals.turns.length > 1 && intervals.turns.includes(interval)) setZoomed(interval);
    onSelect(log.at(interval.sequence));
  }
  const busyMs = turns.reduce((total, { startedAt, endedAt = openEnd }) => total + endedAt - startedAt, 0);
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="lanes">
        {lanes.map((lane) => (
          <Lane key={lane.name} {...lane} openEnd={openEnd} onPick={pick} />
        ))}
        <div class="track">
          {selected && selected.recordedAt >= from && selected.recordedAt <= to && (
            <span class="cursor" style={{ left: percent(axis(selected.recordedAt)) }} />
          )}
        </div>
      </div>
      <p>
        {zoomed
          ? `Turn ${intervals.turns.indexOf(zoomed) + 1} of ${intervals.turns.length}`
          : plural(turns.length, "turn")}{" "}
        · {duration(busyMs)}
        {zoomed && (
          <button type="button" class="link" onClick={() => setZoomed(undefined)}>
            Show all turns
          </button>
        )}
      </p>
    </section>
  );
}
