// Only the rows in view exist. They have one height, so a row's place is its index.
import { ArrowLeft, ArrowRight, Dot } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clockTime, duration, label } from "../model/format.js";
import { countBefore } from "../model/sorted.js";
import { previewOf, topicOf, type WireFrame } from "../model/wire-frame.js";
import { useFollowsEnd } from "../parts/scrolling.js";

const ROW_PIXELS = 28;
/** On each side, for the scrolling that a browser does before it tells. */
const SPARE_ROWS = 12;

export interface Selection {
  selected: WireFrame | undefined;
  onSelect(frame: WireFrame | undefined): void;
}

export function directionOf({ kind, direction }: WireFrame): string {
  return kind === "note" ? "Runtime's note" : direction === "out" ? "To the agent" : "From the agent";
}

export function DirectionIcon({ frame }: { frame: WireFrame }): VNode {
  const Icon = frame.kind === "note" ? Dot : frame.direction === "out" ? ArrowRight : ArrowLeft;
  return (
    <Icon class={`direction ${frame.kind === "note" ? "note" : frame.direction}`} aria-label={directionOf(frame)} />
  );
}

function pairing({ kind, pair, sequence, recordedAt, closedAs }: WireFrame): string {
  if (!pair) return kind === "request" ? (closedAs ?? "no response") : "";
  return `${duration(Math.abs(pair.recordedAt - recordedAt))} ${pair.sequence > sequence ? "↓" : "↑"} ${pair.sequence}`;
}

function Cells({ frame }: { frame: WireFrame }): VNode {
  return useMemo(
    () => (
      <>
        <span class="sequence">{frame.sequence}</span>
        <span class="time">{clockTime(frame.recordedAt)}</span>
        <DirectionIcon frame={frame} />
        <span class="method">
          {frame.update !== undefined && <span class="prefix">session/update </span>}
          {label(topicOf(frame))}
          {frame.kind === "response" && frame.pair && <span class="tag">{frame.isError ? "error" : "result"}</span>}
          {frame.replay && <span class="tag">replay</span>}
        </span>
        <span class="preview">{previewOf(frame)}</span>
        <span class="pairing">{pairing(frame)}</span>
      </>
    ),
    [frame, frame.pair, frame.closedAs],
  );
}

export function FrameList({ frames, selected, onSelect }: Selection & { frames: readonly WireFrame[] }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const followsEnd = useFollowsEnd(scroller);
  const [topRow, setTopRow] = useState(0);
  // The screen's height, so that a window that grows needs no new rows.
  const rowsInView = Math.ceil(Math.max(screen.height, innerHeight) / ROW_PIXELS);
  const selectedIndex = selected ? countBefore(frames, ({ sequence }) => sequence < selected.sequence) : frames.length;

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    if (!selected) return;
    followsEnd.value = false;
    const top = selectedIndex * ROW_PIXELS;
    const nearest = Math.min(top, Math.max(element.scrollTop, top + ROW_PIXELS - element.clientHeight));
    const isFar = Math.abs(nearest - element.scrollTop) > ROW_PIXELS;
    element.scrollTop = isFar ? top - element.clientHeight / 2 : nearest;
  }, [selected, selectedIndex]);

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor((scroller.current as HTMLElement).clientHeight / ROW_PIXELS);
    const steps: Record<string, number> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const from = selected ? selectedIndex : step > 0 ? topRow - 1 : topRow + page + 1;
    onSelect(frames[Math.max(0, Math.min(frames.length - 1, from + step))]);
  }

  const first = Math.max(0, Math.min(topRow, frames.length - rowsInView) - SPARE_ROWS);
  return (
    <div
      class="frame-list"
      ref={scroller}
      role="listbox"
      aria-label="Frames"
      aria-activedescendant={selected && `frame-${selected.sequence}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_PIXELS))}
    >
      <div style={{ height: `${frames.length * ROW_PIXELS}px` }}>
        {frames.slice(first, topRow + rowsInView + SPARE_ROWS).map((frame, offset) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
          <div
            key={frame.sequence}
            id={`frame-${frame.sequence}`}
            class={`frame ${frame.kind}${frame.isError ? " error" : ""}${selected && frame === selected.pair ? " paired" : ""}`}
            role="option"
            aria-selected={frame === selected}
            aria-posinset={first + offset + 1}
            aria-setsize={frames.length}
            style={{ top: `${(first + offset) * ROW_PIXELS}px`, height: `${ROW_PIXELS}px` }}
            onClick={() => onSelect(frame)}
          >
            <Cells frame={frame} />
          </div>
        ))}
      </div>
    </div>
  );
}
