// Reads the tables that 64-bit Windows fills in.
import type { ProcessInfo } from "./types.js";

/** Offsets in SYSTEM_PROCESS_INFORMATION. */
const Entry = { next: 0, threads: 4, created: 32, user: 40, kernel: 48, pid: 80, parent: 88, resident: 144 } as const;
/** MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID. The rows follow their count. */
const ROWS = { 4: { bytes: 24, port: 8, pid: 20 }, 6: { bytes: 56, port: 20, pid: 52 } } as const;
const COUNT_BYTES = 4;

/** Windows counts time in steps of 100 ns. */
export const toMs = (steps: bigint): number => Number(steps / 10_000n);

export function parseProcessList(list: Buffer): ProcessInfo[] {
  const processes: ProcessInfo[] = [];
  for (let entry = list; ; entry = entry.subarray(entry.readUInt32LE(Entry.next))) {
    // One that has ended may stay listed, with no thread, while a handle to it is open.
    if (entry.readUInt32LE(Entry.threads) > 0) {
      processes.push({
        pid: entry.readUInt32LE(Entry.pid),
        parentPid: entry.readUInt32LE(Entry.parent),
        leaderPid: 0,
        startTime: toMs(entry.readBigUInt64LE(Entry.created)),
        cpuMs: toMs(entry.readBigUInt64LE(Entry.user) + entry.readBigUInt64LE(Entry.kernel)),
        residentBytes: Number(entry.readBigUInt64LE(Entry.resident)),
      });
    }
    if (entry.readUInt32LE(Entry.next) === 0) return processes;
  }
}

export function parseListenerTable(table: Buffer, ipVersion: 4 | 6): { pid: number; port: number }[] {
  const layout = ROWS[ipVersion];
  return Array.from({ length: table.readUInt32LE() }, (_, index) => {
    const row = table.subarray(COUNT_BYTES + index * layout.bytes);
    return { pid: row.readUInt32LE(layout.pid), port: row.readUInt16BE(layout.port) };
  });
}
