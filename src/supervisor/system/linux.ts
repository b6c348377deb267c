// Reads /proc. A process is read when it first appears and then only on request, so a look costs one directory
// listing however many processes the machine runs.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Command } from "../command.js";
import { withSpareDescriptor } from "../descriptors.js";
import { ifVisible, sendSignal } from "./common.js";
import { asMark, Marker } from "./linux-marks.js";
import { LinuxPorts } from "./linux-ports.js";
import type { MarkedCommand, OperatingSystem, Pace, PortsByPid, ProcessInfo, ProcessTable, RunTool } from "./types.js";

/** USER_HZ is 100 on every architecture that Node runs on. */
const MS_PER_TICK = 10;
/** The most listings in one look. On a machine that starts processes without end, each would show new ones. */
const MAX_LISTINGS = 5;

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
    mark: asMark(field(25)),
    // Includes the CPU time of reaped children, so that commands too short to be seen count as well.
    cpuMs: (field(14) + field(15) + field(16) + field(17)) * MS_PER_TICK,
    residentBytes: field(24) * pageBytes,
  };
}

/** Node does not tell the size of a page, but tells in bytes what /proc tells in pages. */
function measurePageBytes(): number {
  const pages = parseStat(readFileSync("/proc/self/stat", "utf8"), 1)?.residentBytes || 1;
  return 2 ** Math.round(Math.log2(process.memoryUsage.rss() / pages));
}

/** A look costs a few microseconds for each process, so a crowded machine is looked at less often. */
const lookMsAmong = (processCount: number): Pace => ({
  afterTraffic: Math.max(20, processCount / 10),
  idle: Math.max(1000, processCount),
});

export class Linux implements OperatingSystem {
  lookMs = lookMsAmong(0);
  readonly surveyMs = { afterTraffic: 2000, idle: 2000 };
  readonly stopPollMs = 10;
  readonly signal = sendSignal;
  #pageBytes: number | undefined;
  /** A zombie is kept as `undefined`, so that it is not read again: a container that never reaps may have thousands. */
  #known = new Map<number, ProcessInfo | undefined>();
  #last: { listing: string; table: ProcessTable } | undefined;
  readonly #ports = new LinuxPorts();
  readonly #marker: Marker;

  constructor(run: RunTool) {
    this.#marker = new Marker(run);
  }

  mark(command: Command): Promise<MarkedCommand> {
    return this.#marker.mark(command);
  }

  /** Containers share a boot, but not their pids. */
  bootId(): string {
    const boot = ifVisible(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());
    return `${boot} ${ifVisible(() => readlinkSync("/proc/self/ns/pid"))}`;
  }

  async processes(fresh: readonly number[] | "all"): Promise<ProcessTable> {
    return withSpareDescriptor(() => this.#list(fresh));
  }

  #list(fresh: readonly number[] | "all"): ProcessTable {
    const list = (): number[] => readdirSync("/proc").map(Number).filter(Boolean);
    let pids = list();
    if (fresh.length === 0 && this.#last?.listing === String(pids)) return this.#last.table;
    const known = fresh === "all" ? undefined : this.#known;
    const table = new Map<number, ProcessInfo | undefined>();
    const outdated = new Set(fresh === "all" ? [] : fresh);
    const read = new Set<number>([0]);
    // Reading takes time, in which a process may fork and even end. So the last step is a listing with nothing new.
    for (let listing = 0, readBefore = 0; read.size > readBefore && listing < MAX_LISTINGS; listing++) {
      readBefore = read.size;
      if (listing > 0) pids = list();
      const listed = new Set(pids);
      for (const pid of listed) {
        if (known?.has(pid) && !outdated.has(pid)) table.set(pid, known.get(pid));
        else outdated.add(pid);
      }
      for (const pid of outdated) {
        if (read.has(pid)) continue;
        read.add(pid);
        const info = this.#read(pid);
        // A pid that is neither listed nor readable is free. Forget it, so that the next process to get it is read.
        if (info || listed.has(pid)) table.set(pid, info);
        else table.delete(pid);
        // A process joins a tree through its parent or its leader, whose pids may have been reused. Read both again.
        if (info) outdated.add(info.parentPid).add(info.leaderPid);
      }
    }
    this.#known = table;
    this.lookMs = lookMsAmong(table.size);
    const living = new Map([...table].filter((entry): entry is [number, ProcessInfo] => entry[1] !== undefined));
    this.#last = { listing: String(pids), table: living };
    return living;
  }

  #read(pid: number): ProcessInfo | undefined {
    this.#pageBytes ??= measurePageBytes();
    const stat = ifVisible(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
    return stat ? parseStat(stat, this.#pageBytes) : undefined;
  }

  listeningPorts(pids: readonly number[]): Promise<PortsByPid> {
    return this.#ports.of(pids.flatMap((pid) => this.#known.get(pid) ?? []));
  }
}
