// Answers an agent's `fs/*` and `terminal/*` requests on this machine.
import { ErrorCode, RuntimeError } from "../../../protocol/errors.js";
import type { JsonObject } from "../../../protocol/generated/types.js";
import { asObject } from "../../../protocol/json.js";
import type { Services } from "../../types.js";
import { Directories } from "./directories.js";
import { readTextFile, writeTextFile } from "./files.js";
import { Terminals } from "./terminals.js";

export interface LocalServicesOptions {
  /** Whether the agent may read files, or read and write them, which is the default. */
  files?: "read" | "write" | false;
  /** Whether it may run commands, as by default. */
  terminals?: boolean;
  /** Allowed besides the session's own. */
  directories?: string[];
  /** What commands inherit. By default this process's environment. */
  env?: Record<string, string | undefined>;
}

type Handler = (params: JsonObject, signal: AbortSignal) => Promise<unknown>;

export function localServices(options: LocalServicesOptions = {}): Services {
  const { files = "write", terminals: mayRun = true, directories: more = [], env = process.env } = options;
  return {
    capabilities: { fs: { readTextFile: files !== false, writeTextFile: files === "write" }, terminal: mayRun },
    open({ cwd, additionalDirectories }) {
      const directories = new Directories(cwd, [...additionalDirectories, ...more]);
      const terminals = new Terminals(directories, env);
      const handlers: Record<string, Handler | false> = {
        "fs/read_text_file": files !== false && ((params) => readTextFile(directories, params)),
        "fs/write_text_file": files === "write" && ((params) => writeTextFile(directories, params)),
        "terminal/create": mayRun && ((params, signal) => terminals.create(params, signal)),
        "terminal/output": async (params) => terminals.named(params).output(),
        "terminal/wait_for_exit": async (params) => terminals.named(params).exited,
        "terminal/kill": (params) => terminals.kill(params),
        "terminal/release": (params) => terminals.release(params),
      };
      return {
        async serve({ method, params, signal }) {
          const handler = handlers[method];
          if (handler) return handler(asObject(params), signal);
          const message = `the host does not offer ${method}`;
          throw new RuntimeError({ code: ErrorCode.unknownMethod, message, data: null, source: "runtime" });
        },
        release: () => terminals.releaseAll(),
      };
    },
  };
}
