// The kernel takes milliseconds to print its TCP table however empty it is, and following every descriptor of every
// agent takes as long. Idle agents must cost next to nothing, so each is done only after a sign of change.
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ifVisible } from "./common.js";
import type { ProcessInfo } from "./types.js";

const TCP_LISTEN = "0A";
/** A socket may start to listen long after it is opened, so this much CPU time also counts as a sign of change. */
const TELLING_CPU_MS = 100;
/** Some changes give no sign, so what was read is forgotten after this long. */
const FORGET_AFTER_MS = 30_000;
/** Reading descriptors blocks the event loop, and so delays frames. The reading yields after this long. */
const SLICE_MS = 1;

/** The listening ports in /proc/net/tcp or tcp6, by what a descriptor of their socket links to. */
export function parseListeners(text: string): Map<string, number> {
  const rows = text.split("\n").map((line) => line.trim().split(/\s+/));
  const listening = rows.filter((row) => row[3] === TCP_LISTEN);
  return new Map(listening.map((row) => [`socket:[${row[9]}]`, Number.parseInt(row[1]?.slice(-4) ?? "", 16)]));
}

interface OpenFiles {
  cpuMs: number;
  /** It had not run since the reading before. One that is busy may reuse a descriptor within one tick of CPU time. */
  isCalm: boolean;
  /** What each descriptor links to. */
  links: Map<string, string>;
}

/** Descriptors 0 to 2 are sockets too, but they lead to the runtime and never listen. */
const mayListen = (descriptor: string, link: string): boolean => link.startsWith("socket:") && Number(descriptor) > 2;

function readOpenFiles({ pid, cpuMs }: ProcessInfo, before: OpenFiles | undefined): OpenFiles {
  const links = new Map<string, string>();
  const isCalm = before?.cpuMs === cpuMs;
  for (const descriptor of ifVisible(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
    const former = isCalm && before.isCalm ? before.links.get(descriptor) : undefined;
    const isSettled = former !== undefined && !mayListen(descriptor, former);
    links.set(descriptor, isSettled ? former : (ifVisible(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? ""));
  }
  return { cpuMs, isCalm, links };
}

export class LinuxPorts {
  #files = new Map<number, OpenFiles>();
  #listeners = new Map<string, number>();
  #signs = "";
  #forgottenAt = 0;

  async of(processes: readonly ProcessInfo[]): Promise<Map<number, number[]>> {
    if (performance.now() - this.#forgottenAt > FORGET_AFTER_MS) {
      this.#forgottenAt = performance.now();
      this.#files.clear();
      this.#signs = "";
    }
    const files = new Map<number, OpenFiles>();
    let sliceEndsAt = performance.now() + SLICE_MS;
    for (const info of processes) {
      files.set(info.pid, readOpenFiles(info, this.#files.get(info.pid)));
      if (performance.now() > sliceEndsAt) sliceEndsAt = await nextTurn().then(() => performance.now() + SLICE_MS);
    }
    this.#files = files;
    const socketsByPid = Array.from(files, ([pid, { links }]) => ({
      pid,
      sockets: [...links].flatMap(([descriptor, link]) => (mayListen(descriptor, link) ? link : [])),
    }));
    if (socketsByPid.every(({ sockets }) => sockets.length === 0)) return new Map();
    const signs = JSON.stringify([socketsByPid, processes.map(({ cpuMs }) => Math.floor(cpuMs / TELLING_CPU_MS))]);
    if (signs !== this.#signs) {
      const tables = [await readFile("/proc/net/tcp", "utf8")];
      // There is no tcp6 where IPv6 is off.
      if (existsSync("/proc/net/tcp6")) tables.push(await readFile("/proc/net/tcp6", "utf8"));
      this.#listeners = parseListeners(tables.join("\n"));
      this.#signs = signs;
    }
    return new Map(
      socketsByPid.map(({ pid, sockets }) => [pid, sockets.flatMap((link) => this.#listeners.get(link) ?? [])]),
    );
  }
}
