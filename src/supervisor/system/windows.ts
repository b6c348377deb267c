// Asks PowerShell and netstat, and ends processes with taskkill.
import { append, checkedTable } from "./common.js";
import type { OperatingSystem, ProcessInfo, RunTool } from "./types.js";

/** Windows counts time in steps of 100 ns. */
const STEPS_PER_MS = 10_000n;
const LIST_PROCESSES = `Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object {
  ($_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), ($_.KernelModeTime + $_.UserModeTime), $_.WorkingSetSize) -join ' '
}`.replaceAll("\n", " ");

export function parseProcessList(text: string): ProcessInfo[] {
  const toMs = (steps = "0"): number => Number(BigInt(steps) / STEPS_PER_MS);
  return Array.from(text.matchAll(/^(\d+) (\d+) (\d+) (\d+) (\d+)\s*$/gm), ([, pid, parent, started, cpu, bytes]) => ({
    pid: Number(pid),
    parentPid: Number(parent),
    leaderPid: 0,
    startTime: toMs(started),
    cpuMs: toMs(cpu),
    residentBytes: Number(bytes),
  }));
}

/** The state's name is translated, so a listener is known by its remote port, 0. */
export function parseNetstat(text: string): Map<number, number[]> {
  const ports = new Map<number, number[]>();
  for (const [, port, pid] of text.matchAll(/^ *TCP +\S+:(\d+) +\S+:0 .* (\d+)\s*$/gm)) {
    append(ports, Number(pid), Number(port));
  }
  return ports;
}

export const windows = (run: RunTool): OperatingSystem => ({
  lookMs: { afterTraffic: 5000, idle: 10_000 },
  // Start times are dates, which a later boot does not repeat.
  bootId: () => process.platform,
  async processes() {
    const listing = await run("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", LIST_PROCESSES]);
    return checkedTable(parseProcessList(listing), "PowerShell");
  },
  listeningPorts: async () => parseNetstat(await run("netstat.exe", ["-ano"])),
  signal(pid, signal) {
    // Whether it worked shows in the next look.
    run("taskkill.exe", ["/PID", String(pid), "/T", ...(signal === "SIGKILL" ? ["/F"] : [])]).catch(() => {});
    return true;
  },
});
