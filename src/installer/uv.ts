// Installs a uvx distribution with the user's uv, in an environment of its own.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "./job.js";
import type { Package } from "./offer.js";
import type { Tools } from "./tools.js";

/** Python takes `My_Agent` and `my-agent` for one name. */
const normalized = (name: string): string =>
  name
    .toLowerCase()
    .replace(/\.exe$/, "")
    .replace(/[-_.]+/g, "-");

/** Gives the command, relative to `folder`: the package's only one, or else the one of its name. */
export async function installFromUv(
  { specifier, name }: Package,
  folder: string,
  tools: Tools,
  job: Job,
): Promise<string> {
  job.report(`Installing ${specifier} with uv`);
  const env = {
    UV_TOOL_DIR: join(folder, "tools"),
    UV_TOOL_BIN_DIR: join(folder, "bin"),
    // By default it waits some seconds between its attempts, also when there is no network.
    UV_HTTP_RETRIES: job.env.UV_HTTP_RETRIES ?? "1",
    UV_HTTP_TIMEOUT: String(Math.ceil(job.timeoutMs / 1000)),
  };
  await tools.run({ tool: "uv", args: ["tool", "install", "--quiet", specifier], cwd: folder, env });
  const commands = readdirSync(env.UV_TOOL_BIN_DIR);
  const command = commands.length === 1 ? commands[0] : commands.find((one) => normalized(one) === normalized(name));
  if (command === undefined) throw new Error(`the package ${name} has no single command, and none of its own name`);
  return `bin/${command}`;
}
