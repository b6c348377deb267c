// Records a session of a million frames, exports and imports it, and checks that the copy is exact and memory flat.
// Usage, after `npm run build`: node scripts/check-large-session.js [frames]
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, createReadStream, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openJournal } from "../dist/journal.js";
import { BIN, Sandbox } from "../tests/support/sandbox.js";

const FRAMES = Number(process.argv[2] ?? 1_000_000);
const FRAMES_PER_TURN = 500;
/** A heap far smaller than the export, so that a command which kept the session in memory would fail. */
const HEAP_MIB = 64;
const REPORT_USAGE =
  "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";

const box = new Sandbox();

function measure(args, outputName = "output") {
  const path = join(box.dir, outputName);
  const output = openSync(path, "w");
  const flags = [`--max-old-space-size=${HEAP_MIB}`, "--import", REPORT_USAGE];
  const options = { env: box.env(), stdio: ["ignore", output, "pipe"], encoding: "utf8" };
  const { status, stderr } = spawnSync(process.execPath, [...flags, BIN, ...args], options);
  closeSync(output);
  assert.equal(status, 0, stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  const seconds = (userCPUTime + systemCPUTime) / 1e6;
  console.log(`${args[0]}: ${seconds.toFixed(1)} s of CPU, peak ${Math.round(maxRSS / 1024)} MiB`);
  return path;
}

async function digest(path) {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

try {
  const host = await box.runtime({ validate: false, keepEvents: false });
  await host.call("subscribe", { events: [] });
  const session = await host.startSession("v2");
  for (let turn = 0; turn < FRAMES / FRAMES_PER_TURN; turn++) {
    const call = { sessionUpdate: "tool_call_update", toolCallId: `call-${turn}`, title: "Read", kind: "read" };
    await host.prompt(session, { update: call }, { flood: FRAMES_PER_TURN });
  }
  await host.kill("SIGTERM");

  const copy = ["--data", join(box.dir, "copy")];
  const first = measure(["export", session.sessionId], "first.jsonl");
  measure(["import", first, ...copy]);
  assert.equal(await digest(measure(["export", session.sessionId, ...copy])), await digest(first));

  const journal = openJournal(box.data);
  const before = process.cpuUsage();
  const { items, lastSequence } = journal.transcript(session.sessionId, { limit: 100 });
  const { user, system } = process.cpuUsage(before);
  console.log(`last ${items.length} transcript items: ${Math.round((user + system) / 1000)} ms of CPU`);
  await journal.close();
  console.log(`${lastSequence + 1} frames, ${Math.round(statSync(first).size / 1e6)} MB exported: the copy is exact`);
} finally {
  await box.close();
}
