// Reads /proc. A process is read when it first appears and then only on request, so a look costs one directory
// listing however many processes the machine runs.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { append, errorCode, sendSignal } from "./common.js";
import type { OperatingSystem, ProcessInfo, ProcessTable } from "./types.js";

/** USER_HZ is 100 on every architecture that Node runs on. */
const MS_PER_TICK = 10;
const TCP_LISTEN = "0A";
const OUT_OF_SIGHT = new Set(["ENOENT", "ESRCH", "EACCES", "EPERM"]);

/** Any other failure, such as running out of descriptors, says nothing about the process. */
function ifVisible<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (OUT_OF_SIGHT.has(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** A line of /proc/PID/stat, or `undefined` for a zombie. */
export function parseStat(text: string, pageBytes: number): ProcessInfo | undefined {
  // The name before the other fields may itself hold spaces and parentheses.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const field = (numberInManual: number): number => Number(fields[numberInManual - 3]);
  const threadCount = field(20);
  // The main thread shows as a zombie while other threads still run.
  if (!(field(22) >= 0) || (/[ZX]/.test(fields[0] ?? "") && threadCount <= 1)) return undefined;
  return {
    pid: Number.parseInt(text, 10),
    parentPid: field(4),
    leaderPid: field(6),
    startTime: field(22),
    // With that of the children it has waited for, so that commands too short to be seen count as well.
    cpuMs: (field(14) + field(15) + field(16) + field(17)) * MS_PER_TICK,
    residentBytes: field(24) * pageBytes,
  };
}

/** The listening ports in /proc/net/tcp or tcp6, by what a descriptor of their socket links to. */
export function parseListeners(text: string): Map<string, number> {
  const rows = text.split("\n").map((line) => line.trim().split(/\s+/));
  const listening = rows.filter((row) => row[3] === TCP_LISTEN);
  return new Map(listening.map((row) => [`socket:[${row[9]}]`, Number.parseInt(row[1]?.slice(-4) ?? "", 16)]));
}

/** Node does not tell the size of a page, but tells in bytes what /proc tells in pages. */
function measurePageBytes(): number {
  const pages = parseStat(readFileSync("/proc/self/stat", "utf8"), 1)?.residentBytes || 1;
  return 2 ** Math.round(Math.log2(process.memoryUsage.rss() / pages));
}

export class Linux implements OperatingSystem {
  readonly lookMs = { afterTraffic: 20, idle: 500 };
  readonly signal = sendSignal;
  #pageBytes: number | undefined;
  #known: ProcessTable = new Map();
  #lastPorts = { question: "", answer: new Map<number, number[]>() };

  /** Containers share a boot, but not their pids. */
  bootId(): string {
    const boot = ifVisible(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
    return `${boot} ${ifVisible(() => readlinkSync("/proc/self/ns/pid"))}`;
  }

  async processes(fresh: readonly number[] | "all"): Promise<ProcessTable> {
    const table = new Map<number, ProcessInfo>();
    const outdated = new Set(fresh === "all" ? [] : fresh);
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      const known = fresh === "all" ? undefined : this.#known.get(pid);
      if (known) table.set(pid, known);
      else outdated.add(pid);
    }
    for (const pid of outdated) {
      const listedBefore = table.delete(pid);
      const info = this.#read(pid);
      if (info) table.set(pid, info);
      // A newcomer is judged by its parent and its leader, whose pids may have changed hands since they were read.
      if (info && !listedBefore) outdated.add(info.parentPid).add(info.leaderPid);
    }
    this.#known = table;
    return table;
  }

  #read(pid: number): ProcessInfo | undefined {
    this.#pageBytes ??= measurePageBytes();
    const stat = pid > 0 ? ifVisible(() => readFileSync(`/proc/${pid}/stat`, "utf8")) : undefined;
    return stat ? parseStat(stat, this.#pageBytes) : undefined;
  }

  async listeningPorts(pids: readonly number[]): Promise<ReadonlyMap<number, readonly number[]>> {
    // There is no tcp6 where IPv6 is off.
    const texts = await Promise.all([
      readFile("/proc/net/tcp", "utf8"),
      readFile("/proc/net/tcp6", "utf8").catch(() => ""),
    ]);
    const listeners = parseListeners(texts.join("\n"));
    // Going through every descriptor is the costly part, and while nothing changes it would find the same.
    const question = `${pids} ${[...listeners.keys()]}`;
    if (question === this.#lastPorts.question) return this.#lastPorts.answer;
    const answer = new Map<number, number[]>();
    for (const pid of listeners.size > 0 ? pids : []) {
      for (const descriptor of ifVisible(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
        const port = listeners.get(ifVisible(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? "");
        if (port !== undefined) append(answer, pid, port);
      }
    }
    this.#lastPorts = { question, answer };
    return answer;
  }
}
