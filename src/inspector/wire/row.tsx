import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { clockTime, duration, label } from "../model/format.js";
import { previewOf, topicOf, type WireFrame } from "../model/wire-frame.js";

export const ROW_PIXELS = 28;
const ARROWS = { in: "←", out: "→", note: "•" };

export interface Selection {
  selected: WireFrame | undefined;
  onSelect(frame: WireFrame | undefined): void;
}

export function directionOf({ kind, direction }: WireFrame): string {
  return kind === "note" ? "Runtime's note" : direction === "out" ? "To the agent" : "From the agent";
}

/** A character, which costs a row far less than a drawing. */
export function DirectionIcon({ frame }: { frame: WireFrame }): VNode {
  const way = frame.kind === "note" ? "note" : frame.direction;
  return (
    <span class={`direction ${way}`} role="img" aria-label={directionOf(frame)}>
      {ARROWS[way]}
    </span>
  );
}

function pairing({ pair, sequence, recordedAt, closedAs }: WireFrame): string {
  if (!pair) return closedAs ?? "no response";
  return `${duration(Math.abs(pair.recordedAt - recordedAt))} ${pair.sequence > sequence ? "↓" : "↑"} ${pair.sequence}`;
}

interface RowProps {
  frame: WireFrame;
  index: number;
  count: number;
  isSelected: boolean;
  isPaired: boolean;
  onSelect: Selection["onSelect"];
}

export function Row({ frame, index, count, isSelected, isPaired, onSelect }: RowProps): VNode {
  const { sequence, kind, isError, pair } = frame;
  const cells = useMemo(
    () => (
      <>
        <span class="sequence">{sequence}</span>
        <span class="time">{clockTime(frame.recordedAt)}</span>
        <DirectionIcon frame={frame} />
        <span class="method">
          {frame.update !== undefined && <span class="prefix">session/update </span>}
          {label(topicOf(frame))}
          {kind === "response" && pair && <span class="tag">{isError ? "error" : "result"}</span>}
          {frame.replay && <span class="tag">replay</span>}
        </span>
        <span class="preview">{previewOf(frame)}</span>
        {(pair || kind === "request") && <span class="pairing">{pairing(frame)}</span>}
      </>
    ),
    [frame, pair, frame.closedAs],
  );
  return useMemo(
    () => (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
      <div
        id={`frame-${sequence}`}
        class={`frame ${kind}${isError ? " error" : ""}${isPaired ? " paired" : ""}`}
        role="option"
        aria-selected={isSelected}
        aria-posinset={index + 1}
        aria-setsize={count}
        style={{ top: `${index * ROW_PIXELS}px` }}
        onClick={() => onSelect(frame)}
      >
        {cells}
      </div>
    ),
    [cells, index, count, isSelected, isPaired],
  );
}
