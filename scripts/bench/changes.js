// What the size of the change log costs its readers and its writer.
import { statSync } from "node:fs";
import { join } from "node:path";
import { elapsedMs, inSandbox, median, quietRuntime, range, repeat } from "./rig.js";

const CALLS_AT_ONCE = 500;

const withChanges = (count) =>
  inSandbox(async (box) => {
    const host = await quietRuntime(box);
    const { sessionId } = await host.startSession("bench");
    let titles = 0;
    const rename = () => host.call("setSessionTitle", { sessionId, title: `title ${titles++}` });
    await repeat(count / CALLS_AT_ONCE, () => Promise.all(range(CALLS_AT_ONCE).map(rename)));
    const time = async (call) => median(await repeat(200, (index) => elapsedMs(() => call(index))));
    const page = (index, kinds) =>
      host.call("changes", { after: 2 + Math.floor((index / 200) * (count - 500)), limit: 500, kinds });
    return {
      pageMs: await time((index) => page(index)),
      kindMs: await time((index) => page(index, ["sessionUpdated", "turnEnded"])),
      emptyMs: await time(() => host.call("changes", { kinds: ["turnEnded"] })),
      writeMs: await time(rename),
      megabytes: statSync(join(box.data, "data.mdb")).size / 1e6,
    };
  });

export async function changes() {
  const [few, many] = [await withChanges(1000), await withChanges(1_000_000)];
  const both = (name, figure) => [
    { name: `1,000 changes: ${name}, ms`, value: few[figure] },
    { name: `1,000,000 changes: ${name}, ms`, value: many[figure], max: 2 * few[figure] },
  ];
  return [
    ...both("a page of 500", "pageMs"),
    ...both("a page of 500, by kind", "kindMs"),
    ...both("a kind that none is of", "emptyMs"),
    ...both("one more change", "writeMs"),
    { name: "1,000,000 changes: the journal, MB", value: many.megabytes },
  ];
}
