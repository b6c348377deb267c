import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { withPrivateFilesHidden } from "../private-files.js";
import { Linux } from "./linux.js";
import { macOs } from "./macos.js";
import type { OperatingSystem, RunTool } from "./types.js";
import { Windows } from "./windows.js";
import { loadWindowsApi } from "./windows-api.js";

const TOOL_TIMEOUT_MS = 10_000;

/** For the system's tools and the watchdog: nothing of the user's, such as NODE_OPTIONS or a locale, changes them. */
export function plainEnvironment(): NodeJS.ProcessEnv {
  const { PATH, SystemRoot, LOCALAPPDATA, LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE, ACP_RUNTIME_KOFFI_ADDON } =
    process.env;
  const toStartAsWeDid = { SystemRoot, LOCALAPPDATA, LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE, ACP_RUNTIME_KOFFI_ADDON };
  const path = process.platform === "win32" ? PATH : "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/usr/local/sbin";
  return { PATH: path, ...toStartAsWeDid, LC_ALL: "C", TZ: "UTC" };
}

export const toolRunner =
  (privateFiles: readonly string[]): RunTool =>
  async (command, args) => {
    const options = { env: plainEnvironment(), timeout: TOOL_TIMEOUT_MS, windowsHide: true };
    const tool = withPrivateFilesHidden(privateFiles, (rest) =>
      spawn(command, args, { ...options, stdio: ["ignore", "pipe", "ignore", ...rest] }),
    );
    const [output, [, signal]] = await Promise.all([tool.stdout ? text(tool.stdout) : "", once(tool, "close")]);
    if (signal) throw new Error(`${command} was ended by ${signal}`);
    return output;
  };

export function operatingSystem(privateFiles: readonly string[]): OperatingSystem {
  if (process.platform === "linux") return new Linux(toolRunner(privateFiles));
  return process.platform === "win32" ? new Windows(loadWindowsApi) : macOs(toolRunner(privateFiles));
}
