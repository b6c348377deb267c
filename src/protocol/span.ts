// Nearly all frames are chunks of streamed text, each the same as the last but for its text. Those that arrive together
// travel as one span, from the pipe through the step and the journal to the followers.
import type { Frame } from "./frame.js";

/** Lines that differ in one place: each is `before + text + after`. */
export interface Series {
  before: string;
  after: string;
  texts: string[];
}

/** Consecutive frames that differ only in their text. `sequence` is that of the first. */
export interface FrameSeries extends Omit<Frame, "line"> {
  series: Series;
}

export type Span = (Frame & { series?: undefined }) | FrameSeries;

export const frameCount = ({ series }: Span): number => series?.texts.length ?? 1;

/** The sequence that follows the last of these spans. */
export function endOf(spans: readonly Span[]): number {
  const last = spans[spans.length - 1] as Span;
  return last.sequence + frameCount(last);
}

/** Cuts the spans wherever frames are missing between them. */
export function stretchesOf(spans: readonly Span[]): Span[][] {
  const stretches: Span[][] = [];
  for (const span of spans) {
    const last = stretches.at(-1);
    if (last && endOf(last) === span.sequence) last.push(span);
    else stretches.push([span]);
  }
  return stretches;
}

/** The length of all its lines. */
export function lengthOf(span: Span): number {
  if (!span.series) return span.line.length;
  const { series } = span;
  let length = series.texts.length * (series.before.length + series.after.length);
  for (const text of series.texts) length += text.length;
  return length;
}

export function framesOf(span: Span): Frame[] {
  if (!span.series) return [span];
  const { sequence, recordedAt, direction, kind, replay, aside, actor } = span;
  const { before, after, texts } = span.series;
  return texts.map((text, index) => {
    const line = before + text + after;
    return { sequence: sequence + index, recordedAt, direction, kind, line, replay, aside, actor };
  });
}
