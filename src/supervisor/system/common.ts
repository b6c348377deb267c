import type { ProcessInfo, ProcessTable, StopSignal } from "./types.js";

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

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
