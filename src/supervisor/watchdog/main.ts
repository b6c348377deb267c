// The watchdog's program. Each line on stdin is the whole list of leases. Stdin ends when the runtime does, however
// that happens, and then the trees of the last whole line are ended.
import { tryParse } from "../../protocol/json.js";
import { MIB } from "../../protocol/limits.js";
import { LineSplitter } from "../../protocol/lines.js";
import { endAbandonedTrees } from "../end-tree.js";
import { operatingSystem } from "../system/index.js";
import type { Lease } from "../tree.js";
import { holdPipes } from "./held-pipes.js";

const MAX_LINE_BYTES = 64 * MIB;
/** An agent may yet start a command for what it was last sent, and must be seen doing so before it exits. */
const HOLD_PIPES_MS = 100;

// A signal meant for everything at once must leave the one that cleans up.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});

const closePipes = holdPipes();
let latest = "[]";

function endTrees(): void {
  const closeAt = performance.now() + HOLD_PIPES_MS;
  void endAbandonedTrees((tryParse(latest) ?? []) as Lease[], operatingSystem([]), () => {
    if (performance.now() >= closeAt) closePipes();
  });
}

const lines = new LineSplitter({ onLine: (line) => (latest = line), onOverflow() {} }, MAX_LINE_BYTES);
process.stdin
  .on("data", (chunk: Buffer) => lines.push(chunk))
  .on("error", () => {})
  .on("close", endTrees);
