// Each agent is put in a job object. All that it starts stays in the job, whichever parents die, and Windows ends the
// job's processes when the runtime is gone. A dead parent's pid would not do as the link, since pids are soon reused.
import { messageOf, refusal } from "../../protocol/errors.js";
import type { Command } from "../command.js";
import { append, checkedTable } from "./common.js";
import type { MarkedCommand, OperatingSystem, PortsByPid, ProcessIdentity, ProcessTable, StopSignal } from "./types.js";
import type { Handle, WindowsApi } from "./windows-api.js";
import { parseListenerTable, parseProcessList, toMs } from "./windows-tables.js";

export class Windows implements OperatingSystem {
  /** A job misses nothing, so the surveys are looks enough. */
  readonly lookMs = { afterTraffic: 60_000, idle: 60_000 };
  readonly surveyMs = { afterTraffic: 2000, idle: 10_000 };
  readonly stopPollMs = 50;
  readonly #jobsByMark = new Map<number, Handle>();
  #lastMark = 0;
  #table: ProcessTable = new Map();
  #loaded: WindowsApi | undefined;

  constructor(private readonly loadApi: () => WindowsApi) {}

  get #api(): WindowsApi {
    try {
      this.#loaded ??= this.loadApi();
      return this.#loaded;
    } catch (error) {
      const cause = messageOf(error).split("\n")[0];
      throw refusal("spawn_failed", `cannot load koffi, without which agents cannot be ended on Windows: ${cause}`);
    }
  }

  /** Start times are dates, which a later boot does not repeat. */
  bootId(): string {
    return "win32";
  }

  async mark(command: Command): Promise<MarkedCommand> {
    const [api, mark] = [this.#api, ++this.#lastMark];
    return { ...command, mark, onSpawn: (pid) => this.#enclose(api, pid, mark) };
  }

  #enclose(api: WindowsApi, pid: number, mark: number): void {
    const job = api.createJob();
    if (!job) return;
    this.#jobsByMark.set(mark, job);
    // The pid is still the agent's, since Node holds a handle to its child.
    const root = api.openProcess(pid);
    if (!root) return;
    api.assign(job, root);
    const family: ProcessIdentity[] = [{ pid, startTime: toMs(api.creationTime(root)) }];
    api.close(root);
    // Node cannot start a process suspended, so the agent may have had children before it was in the job.
    try {
      for (const parent of family) {
        for (const child of parseProcessList(api.processList())) {
          if (child.parentPid !== parent.pid || child.startTime < parent.startTime) continue;
          this.#withProcess(child, (handle) => api.assign(job, handle));
          family.push(child);
        }
      }
    } catch {
      // The next look finds them by their parents, or reports that nothing can be listed.
    }
  }

  release(mark: number): void {
    const job = this.#jobsByMark.get(mark);
    if (job) this.#api.close(job);
    this.#jobsByMark.delete(mark);
  }

  async processes(): Promise<ProcessTable> {
    const table = checkedTable(parseProcessList(this.#api.processList()), "Windows");
    for (const [mark, job] of this.#jobsByMark) {
      for (const info of this.#api.pidsIn(job).flatMap((pid) => table.get(pid) ?? [])) info.mark = mark;
    }
    this.#table = table;
    return table;
  }

  async listeningPorts(): Promise<PortsByPid> {
    const ports = new Map<number, number[]>();
    for (const version of [4, 6] as const) {
      for (const { pid, port } of parseListenerTable(this.#api.listenerTable(version), version))
        append(ports, pid, port);
    }
    return ports;
  }

  /** Windows has no way to ask a process without a window to end. It has until SIGKILL to heed its closed stdin. */
  signal(pid: number, signal: StopSignal): boolean {
    const info = this.#table.get(pid);
    if (info && signal === "SIGKILL") this.#withProcess(info, (handle) => this.#api.terminate(handle));
    // Whether it worked shows in the next look.
    return true;
  }

  /** Acts on that very process, or not at all: the start time is checked on the handle that is then used. */
  #withProcess({ pid, startTime }: ProcessIdentity, act: (handle: Handle) => void): void {
    const handle = this.#api.openProcess(pid);
    if (!handle) return;
    if (toMs(this.#api.creationTime(handle)) === startTime) act(handle);
    this.#api.close(handle);
  }
}
