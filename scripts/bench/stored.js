// What stored sessions cost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { BIN } from "../../tests/support/sandbox.js";
import { elapsedMs, inSandbox, median, megabytes, quietRuntime, range, repeat, stream } from "./rig.js";

const MAX_START_RATIO = 3.5;
const SESSIONS_AT_ONCE = 50;
/** With 10,000 sessions, 1 GB that does not compress. */
const BYTES_IN_A_SESSION = 100_000;

async function msUntilOutput(box, args) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, { env: box.env() });
  await once(child.stdout, "data");
  const ms = performance.now() - startedAt;
  child.stdin.end();
  await once(child, "exit");
  return ms;
}

async function startTimes(box) {
  const pairs = await repeat(15, async () => [await msUntilOutput(box, [BIN]), await msUntilOutput(box, ["-p", "1"])]);
  return { ms: median(pairs.map(([own]) => own)), ratio: median(pairs.map(([own, bare]) => own / bare)) };
}

/** Each is left `done`, which is the costlier case. */
async function store(host, count) {
  const { agentId } = await host.startSession("bench");
  const one = async () => {
    const { sessionId } = await host.call("sessionNew", { agentId, cwd: "/" });
    await stream(host, { agentId, sessionId }, { count: 1, randomBytesEach: BYTES_IN_A_SESSION });
  };
  await repeat(count / SESSIONS_AT_ONCE, () => Promise.all(range(SESSIONS_AT_ONCE).map(one)));
  await host.call("stop", { agentId });
}

const withSessions = (count) =>
  inSandbox(async (box) => {
    const writer = await quietRuntime(box);
    const storeMs = await elapsedMs(() => store(writer, count));
    await writer.kill("SIGTERM");
    const start = await startTimes(box);
    const host = await quietRuntime(box);
    await host.call("subscribe", { events: ["runState"] });
    const list = () => host.call("listSessions", { limit: 100 });
    const listMs = median(await repeat(100, () => elapsedMs(list)));
    const { sessions } = await list();
    const changeMs = median(await repeat(100, (index) => elapsedMs(() => host.call("markRead", sessions[index]))));
    return { storeMs, start, listMs, changeMs, gigabytes: statSync(join(box.data, "data.mdb")).size / 1e9 };
  });

export const start = () =>
  inSandbox(async (box) => {
    const { ms, ratio } = await startTimes(box);
    const host = await quietRuntime(box);
    await repeat(20, () => host.call("runStates"));
    return [
      { name: "start to ready, ms", value: ms },
      { name: "start / bare Node", value: ratio, max: MAX_START_RATIO },
      { name: "no agents: memory, MB", value: megabytes(host.child.pid, "VmRSS"), max: 70 },
    ];
  });

export async function sessions() {
  const [few, some, many] = [await withSessions(100), await withSessions(1000), await withSessions(10_000)];
  return [
    { name: "10,000 sessions: the journal, GB", value: many.gigabytes, min: 1 },
    { name: "10,000 sessions: start / bare Node", value: many.start.ratio, max: MAX_START_RATIO },
    { name: "100 sessions: a page of 100, ms", value: few.listMs },
    { name: "10,000 sessions: a page of 100, ms", value: many.listMs, max: 2 * few.listMs },
    { name: "100 sessions: a state change, ms", value: few.changeMs },
    { name: "10,000 sessions: a state change, ms", value: many.changeMs, max: 2 * few.changeMs },
    { name: "time for ten times the sessions", value: many.storeMs / some.storeMs, max: 10 },
  ];
}
