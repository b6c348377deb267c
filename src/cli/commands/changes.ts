import type { ChangeKind, ResultOf } from "../../protocol/generated/types.js";
import { withSource } from "../control/source.js";
import type { PlaceOptions } from "../declare/shared.js";
import { safeJson } from "../output/format.js";
import { printLines } from "../output/print.js";

const WAIT_MS = 30_000;

export function changes(
  options: PlaceOptions & { after?: number; follow?: boolean; kind?: ChangeKind[] },
): Promise<void> {
  const { follow, kind: kinds } = options;
  return withSource(options, async (source) => {
    for (let { after } = options; ; ) {
      const page: ResultOf<"changes"> = await source.call("changes", { after, kinds, waitMs: follow ? WAIT_MS : 0 });
      if (page.changes.length === 0 && !follow) return;
      await printLines(page.changes.map((change) => safeJson(change)));
      after = page.cursor;
    }
  });
}
