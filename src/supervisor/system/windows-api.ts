// The calls into Windows that Node lacks, through koffi. Sizes and offsets are those of 64-bit Windows.
import { type Koffi, loadKoffi } from "../../packaging/koffi.js";
import { KIB, MIB } from "../../protocol/limits.js";

/** 0 if there is none. */
export type Handle = number;

export interface WindowsApi {
  /** A chain of SYSTEM_PROCESS_INFORMATION. */
  processList(): Buffer;
  /** MIB_TCPTABLE_OWNER_PID or MIB_TCP6TABLE_OWNER_PID. */
  listenerTable(ipVersion: 4 | 6): Buffer;
  /** While a handle is open, the process's pid is given to no other. */
  openProcess(pid: number): Handle;
  /** In steps of 100 ns. */
  creationTime(process: Handle): bigint;
  terminate(process: Handle): void;
  /** A job that no process can leave, and whose processes Windows ends when its handle closes. */
  createJob(): Handle;
  assign(job: Handle, process: Handle): void;
  pidsIn(job: Handle): number[];
  close(handle: Handle): void;
}

const SYSTEM_PROCESS_INFORMATION = 5;
const TCP_TABLE_OWNER_PID_LISTENER = 3;
const ADDRESS_FAMILY = { 4: 2, 6: 23 } as const;
const Access = { terminate: 0x1, setQuota: 0x100, queryLimited: 0x1000 } as const;
const JobPids = { infoClass: 3, count: 4, first: 8, bytesEach: 8 } as const;
const JobLimits = { infoClass: 9, bytes: 144, flags: 16, killOnClose: 0x2000 } as const;
const MAX_ANSWER_BYTES = 64 * MIB;

/** Asks with ever larger buffers until the answer fits, and keeps that buffer for the next time. */
function asker(what: string): (fill: (buffer: Buffer) => boolean) => Buffer {
  let kept: Buffer = Buffer.alloc(4 * KIB);
  return (fill) => {
    for (let buffer = kept; buffer.length <= MAX_ANSWER_BYTES; buffer = Buffer.alloc(buffer.length * 4)) {
      if (!fill(buffer)) continue;
      kept = buffer;
      return buffer;
    }
    throw new Error(`Windows did not list ${what}`);
  };
}

export function loadWindowsApi(): WindowsApi {
  const koffi = loadKoffi();
  // By their full paths, so that no library of the same name in another folder is loaded.
  const library = (name: string): ReturnType<Koffi["load"]> =>
    koffi.load(`${process.env.SystemRoot}\\System32\\${name}`);
  const kernel = library("kernel32.dll");
  const querySystem = library("ntdll.dll").func("int NtQuerySystemInformation(int, void *, uint32_t, void *)");
  const queryTcp = library("iphlpapi.dll").func("int GetExtendedTcpTable(void *, void *, int, uint32_t, int, int)");
  const openProcess = kernel.func("intptr_t OpenProcess(uint32_t, int, uint32_t)");
  const getTimes = kernel.func("int GetProcessTimes(intptr_t, void *, void *, void *, void *)");
  const terminate = kernel.func("int TerminateProcess(intptr_t, uint32_t)");
  const createJob = kernel.func("intptr_t CreateJobObjectW(void *, void *)");
  const setJob = kernel.func("int SetInformationJobObject(intptr_t, int, void *, uint32_t)");
  const queryJob = kernel.func("int QueryInformationJobObject(intptr_t, int, void *, uint32_t, void *)");
  const assign = kernel.func("int AssignProcessToJobObject(intptr_t, intptr_t)");
  const close = kernel.func("int CloseHandle(intptr_t)");
  const [askProcesses, askListeners, askJob] = [asker("the processes"), asker("the ports"), asker("a job's processes")];

  return {
    processList: () => askProcesses((list) => querySystem(SYSTEM_PROCESS_INFORMATION, list, list.length, null) === 0),
    listenerTable: (ipVersion) =>
      askListeners((table) => {
        const size = Uint32Array.of(table.length);
        return queryTcp(table, size, 0, ADDRESS_FAMILY[ipVersion], TCP_TABLE_OWNER_PID_LISTENER, 0) === 0;
      }),
    openProcess: (pid) => openProcess(Access.terminate | Access.setQuota | Access.queryLimited, 0, pid),
    creationTime(handle) {
      const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
      getTimes(handle, created, unused, unused, unused);
      return created.readBigUInt64LE();
    },
    terminate: (handle) => void terminate(handle, 1),
    createJob() {
      const limits = Buffer.alloc(JobLimits.bytes);
      limits.writeUInt32LE(JobLimits.killOnClose, JobLimits.flags);
      const job: Handle = createJob(null, null);
      if (job) setJob(job, JobLimits.infoClass, limits, limits.length);
      return job;
    },
    assign: (job, handle) => void assign(job, handle),
    pidsIn(job) {
      const offsetOf = (index: number): number => JobPids.first + index * JobPids.bytesEach;
      // A list that fills the buffer may have been cut short.
      const list = askJob(
        (buffer) =>
          queryJob(job, JobPids.infoClass, buffer, buffer.length, null) !== 0 &&
          offsetOf(buffer.readUInt32LE(JobPids.count)) < buffer.length,
      );
      return Array.from({ length: list.readUInt32LE(JobPids.count) }, (_, index) => list.readUInt32LE(offsetOf(index)));
    },
    close: (handle) => void close(handle),
  };
}
