// Only the rows in view exist. They have one height, so a row's place is its index.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { countBefore } from "../model/sorted.js";
import type { WireFrame } from "../model/wire-frame.js";
import { useFollowsEnd } from "../parts/scrolling.js";
import { ROW_PIXELS, Row, type Selection } from "./row.js";

/** Rows drawn beyond each edge, since a browser scrolls before it fires the scroll event. */
const SPARE_ROWS = 8;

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

  const drawnRows = rowsInView + 2 * SPARE_ROWS;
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
      <div style={{ height: `${frames.length * ROW_PIXELS}px`, "--row": `${ROW_PIXELS}px` }}>
        {frames.slice(first, first + drawnRows).map((frame, offset) => (
          <Row
            // A row that leaves on one side comes back on the other, with its elements.
            key={(first + offset) % drawnRows}
            frame={frame}
            index={first + offset}
            count={frames.length}
            isSelected={frame === selected}
            isPaired={frame === selected?.pair}
            onSelect={onSelect}
          />
        ))}
      </div>
    </div>
  );
}
