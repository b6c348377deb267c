import type { Command } from "../command.js";

export interface MarkedCommand extends Command {
  mark?: number;
  /** To be called as soon as it runs, where only a running process can be marked. */
  onSpawn?(pid: number): void;
}

/** A pid is reused; a pid with its start time is not. */
export interface ProcessIdentity {
  pid: number;
  /** In the system's own unit. Comparable within one boot. */
  startTime: number;
}

export interface ProcessInfo extends ProcessIdentity {
  parentPid: number;
  /** The pid of whoever made its session (Linux) or process group (macOS), which an orphan keeps; else 0. */
  leaderPid: number;
  /** What it has inherited from the agent that it descends from, where the system has marks. */
  mark?: number | undefined;
  cpuMs: number;
  residentBytes: number;
}

/** The living processes by pid. A zombie is not among them. */
export type ProcessTable = ReadonlyMap<number, ProcessInfo>;

export type PortsByPid = ReadonlyMap<number, readonly number[]>;

export type StopSignal = "SIGTERM" | "SIGKILL";

/** In milliseconds: how soon after an agent's traffic, and how often without any, something is affordable. */
export interface Pace {
  afterTraffic: number;
  idle: number;
}

/** All that differs between platforms. */
export interface OperatingSystem {
  /** For a look at the processes. */
  readonly lookMs: Pace;
  /** For a survey, which also reads their load and their ports. */
  readonly surveyMs: Pace;
  /** The pause between looks at a tree that is being ended. */
  readonly stopPollMs: number;
  /** Process identities that were recorded under another boot id mean nothing now. */
  bootId(): string;
  /**
   * Lists every process, but need read only new ones and the pids in `fresh`. May return the same table if unchanged.
   */
  processes(fresh: readonly number[] | "all"): Promise<ProcessTable>;
  listeningPorts(pids: readonly number[]): Promise<PortsByPid>;
  /** Has the command pass a new mark on to all that it starts, if that can be done. May refuse the launch. */
  mark?(command: Command): Promise<MarkedCommand>;
  /** The tree with this mark has been ended. */
  release?(mark: number): void;
  /** False if the process is not ours to signal. */
  signal(pid: number, signal: StopSignal): boolean;
}

/** Runs one of the system's tools, and gives what it printed, whatever its exit code. */
export type RunTool = (command: string, args: readonly string[]) => Promise<string>;
