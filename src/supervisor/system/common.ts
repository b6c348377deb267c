import type { ProcessInfo, ProcessTable, StopSignal } from "./types.js";

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

const OUT_OF_SIGHT = new Set(["ENOENT", "ESRCH", "EACCES", "EPERM"]);

/** Reads from /proc. Any other failure, such as running out of descriptors, says nothing about the process. */
export function ifVisible<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (OUT_OF_SIGHT.has(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

export function sendSignal(pid: number, signal: StopSignal): boolean {
  try {
    process.kill(pid, signal);
    return true;
  } catch (error) {
    return errorCode(error) !== "EPERM";
  }
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** A listing that lacks this very process has failed, and must not pass for "everything has ended". */
export function checkedTable(processes: readonly ProcessInfo[], tool: string): ProcessTable {
  const table = new Map(processes.map((info) => [info.pid, info]));
  if (!table.has(process.pid)) throw new Error(`${tool} did not list the processes`);
  return table;
}
