// Many agents, and many followers.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { watchdogOf } from "../../tests/support/processes.js";
import {
  delayMsOf,
  elapsedMs,
  follow,
  inSandbox,
  megabytes,
  pacedDelaysMs,
  quantile,
  quietRuntime,
  ROUTES,
  range,
  repeat,
  stream,
  UNCHECKED,
} from "./rig.js";

const SETTLE_MS = 15_000;
const IDLE_MS = 20_000;

const cpuMsOf = (pid) =>
  readdirSync(`/proc/${pid}/task`)
    .map((thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10) / 1e6)
    .reduce((sum, ms) => sum + ms);

const startSessions = (host, count) => repeat(count, () => host.startSession("bench"));

export const idle = () =>
  inSandbox(async (box) => {
    const host = await box.runtime(UNCHECKED);
    await startSessions(host, 20);
    const pids = [host.child.pid, await watchdogOf(host.child.pid)];
    await sleep(SETTLE_MS);
    const cpuMs = () => cpuMsOf(pids[0]) + cpuMsOf(pids[1]);
    const before = cpuMs();
    await sleep(IDLE_MS);
    return [
      { name: "20 idle agents: % of a core, with the watchdog", value: (100 * (cpuMs() - before)) / IDLE_MS, max: 1 },
      { name: "20 idle agents: memory, MB", value: megabytes(pids[0], "VmRSS"), max: 70 },
      { name: "20 idle agents: the watchdog's private memory, MB", value: megabytes(pids[1], "RssAnon") },
    ];
  });

/** 100 agents at 100 frames a second, and 10 followers, each of `share` sessions. */
const crowdDelaysMs = (share) =>
  inSandbox(async (box) => {
    const host = await quietRuntime(box, { listen: ["unix"] });
    const sessions = await startSessions(host, 100);
    const followers = await repeat(10, async (index) => {
      const own = range(share).map((offset) => sessions[(index * 10 + offset) % sessions.length]);
      return follow(await box.connect(host.path, UNCHECKED), own);
    });
    const round = async (count) => {
      const delays = [];
      const arrivals = followers.map((chunks) => chunks.expect(count * share, (text) => delays.push(delayMsOf(text))));
      await Promise.all([...arrivals, ...sessions.map((session) => stream(host, session, { count, everyMs: 10 }))]);
      return delays;
    };
    // The first seconds measure a hundred Node processes compiling themselves.
    await round(300);
    return round(1000);
  });

const besideFloodDelaysMs = () =>
  inSandbox(async (box) => {
    const link = await ROUTES.follow(box);
    stream(link.host, await link.host.startSession("bench"), { count: 100_000_000 });
    return pacedDelaysMs(link, 500);
  });

export async function crowd() {
  const [apart, together, beside] = [await crowdDelaysMs(10), await crowdDelaysMs(100), await besideFloodDelaysMs()];
  return [
    { name: "100 agents, 10 followers of 10: 99th-percentile delay, ms", value: quantile(apart, 0.99), max: 25 },
    { name: "100 agents, 10 followers of all: 99th-percentile delay, ms", value: quantile(together, 0.99), max: 25 },
    { name: "beside a flood: 99th-percentile delay, ms", value: quantile(beside, 0.99), max: 25 },
  ];
}

const fanOutMs = (followerCount) =>
  inSandbox(async (box) => {
    const count = 20_000;
    const host = await quietRuntime(box, { listen: ["unix"] });
    const session = await host.startSession("bench");
    const all = await repeat(followerCount, async () => follow(await box.connect(host.path, UNCHECKED), [session]));
    return elapsedMs(() =>
      Promise.all([...all.map((chunks) => chunks.expect(count)), stream(host, session, { count })]),
    );
  });

export const followers = async () => [
  { name: "time for ten times the followers", value: (await fanOutMs(50)) / (await fanOutMs(5)), max: 10 },
];
