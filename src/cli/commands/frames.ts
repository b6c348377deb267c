import { type Frame, toSessionFrame } from "../../protocol/frame.js";
import { readFrames, tailRuns } from "../../store/reading.js";
import type { DataOption } from "../declare/shared.js";
import { resolveSession, withReader } from "../open.js";
import { safeJson } from "../output/format.js";
import { printLines } from "../output/print.js";

function* lines(frames: Iterable<Frame>): Generator<string> {
  for (const frame of frames) yield safeJson(toSessionFrame(frame));
}

export function frames(id: string, options: DataOption & { after?: number; follow?: boolean }): Promise<void> {
  return withReader(options, async (journal) => {
    const session = resolveSession(journal, id);
    if (!options.follow) return printLines(lines(readFrames(journal, session, options.after)));
    for await (const run of tailRuns(journal, session, options.after)) await printLines(lines(run));
  });
}
