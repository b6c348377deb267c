// What /proc says, independently of the runtime's own bookkeeping. Linux only.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isRunning, waitFor } from "./wait.js";

export const IS_LINUX = process.platform === "linux";

function unlessGone(read) {
  try {
    return read();
  } catch {
    return "";
  }
}

const read = (pid, name) => unlessGone(() => readFileSync(`/proc/${pid}/${name}`, "utf8"));
const link = (pid, name) => unlessGone(() => readlinkSync(`/proc/${pid}/${name}`));
const allPids = () => readdirSync("/proc").map(Number).filter(Boolean);

/** A number from /proc/PID/status, such as `PPid`, or `RssAnon` in KiB. */
export const statusOf = (pid, field) => Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(read(pid, "status"))?.[1]);

export const openFilesOf = (pid) => readdirSync(`/proc/${pid}/fd`).map((descriptor) => link(pid, `fd/${descriptor}`));

export const commandOf = (pid) => read(pid, "cmdline").replaceAll("\0", " ");

export const childrenOf = (parent) => allPids().filter((pid) => statusOf(pid, "PPid") === parent && isRunning(pid));

/** The processes whose working directory this is. In a sandbox's `cwd`, those are all that it has started. */
export const processesIn = (directory) => allPids().filter((pid) => link(pid, "cwd") === directory && isRunning(pid));

export const isWatchdog = (pid) => commandOf(pid).includes("watchdog.js");

export const watchdogOf = (runtimePid) => waitFor(() => childrenOf(runtimePid).find(isWatchdog), "the watchdog");
