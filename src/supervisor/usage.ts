import { MIB } from "../protocol/limits.js";
import type { ProcessInfo } from "./system/types.js";

const oneDecimal = (value: number): number => Math.round(value * 10) / 10;

const total = (processes: readonly ProcessInfo[], field: "cpuMs" | "residentBytes"): number =>
  processes.reduce((sum, info) => sum + info[field], 0);

/** A tree's load since the sample before last, so that the period is never too short to mean anything. */
export class UsageMeter {
  #last = { atMs: performance.now(), cpuMs: 0 };
  #beforeLast = this.#last;

  sample(processes: readonly ProcessInfo[]): void {
    this.#beforeLast = this.#last;
    this.#last = { atMs: performance.now(), cpuMs: total(processes, "cpuMs") };
  }

  read(processes: readonly ProcessInfo[]): { cpu: number; memMb: number } {
    // A member that ends may take its time out of the total.
    const usedMs = Math.max(0, total(processes, "cpuMs") - this.#beforeLast.cpuMs);
    const periodMs = Math.max(1, performance.now() - this.#beforeLast.atMs);
    return { cpu: oneDecimal((100 * usedMs) / periodMs), memMb: oneDecimal(total(processes, "residentBytes") / MIB) };
  }
}
