// Asks ps and lsof, and so serves the BSDs as well.
import { KIB } from "../../protocol/limits.js";
import { append, checkedTable, sendSignal } from "./common.js";
import type { OperatingSystem, ProcessInfo, RunTool } from "./types.js";

const PS_COLUMNS = ["pid", "ppid", "pgid", "state", "rss", "time", "lstart"];

/** `[days-][hours:]minutes:seconds[.hundredths]` */
function parseCpuMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000);
}

export function parsePs(text: string): ProcessInfo[] {
  return text.split("\n").flatMap((line) => {
    const [pid, parentPid, groupId, state = "", residentKib, cpuTime = "", ...started] = line.trim().split(/\s+/);
    const startTime = Date.parse(`${started.join(" ")} UTC`);
    if (state.startsWith("Z") || Number.isNaN(startTime)) return [];
    return {
      pid: Number(pid),
      parentPid: Number(parentPid),
      leaderPid: Number(groupId),
      startTime,
      cpuMs: parseCpuMs(cpuTime),
      residentBytes: Number(residentKib) * KIB,
    };
  });
}

/** One field a line, named by its first letter: `p` starts a process, `n` is an address. */
export function parseLsof(text: string): Map<number, number[]> {
  const ports = new Map<number, number[]>();
  let pid = 0;
  for (const line of text.split("\n")) {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    const port = /^n.*:(\d+)$/.exec(line)?.[1];
    if (port) append(ports, pid, Number(port));
  }
  return ports;
}

export const macOs = (run: RunTool): OperatingSystem => ({
  // Each look starts ps, and each survey lsof too, which an idle laptop should not pay for.
  lookMs: { afterTraffic: 500, idle: 60_000 },
  surveyMs: { afterTraffic: 5000, idle: 60_000 },
  stopPollMs: 100,
  // Start times are dates, which a later boot does not repeat.
  bootId: () => process.platform,
  async processes() {
    const columns = PS_COLUMNS.flatMap((column) => ["-o", `${column}=`]);
    return checkedTable(parsePs(await run("ps", ["-A", ...columns])), "ps");
  },
  async listeningPorts(pids) {
    if (pids.length === 0) return new Map();
    return parseLsof(await run("lsof", ["-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-p", pids.join(), "-Fpn"]));
  },
  signal: sendSignal,
});
