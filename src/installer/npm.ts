// Installs an npx distribution with the user's npm, and so with their registry, proxy and rule for install scripts.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { JsonObject } from "../protocol/generated/types.js";
import { asArray, asObject, tryParse } from "../protocol/json.js";
import { type Job, quoted } from "./job.js";
import type { Package } from "./offer.js";
import type { Tools } from "./tools.js";

/** By default npm waits 70 s between its three attempts, also when there is no network. */
const QUICK_RETRIES = ["--fetch-retries=2", "--fetch-retry-mintimeout=100", "--fetch-retry-maxtimeout=500"];
/** Whatever the user's configuration says. */
const LAYOUT = ["--global=false", "--package-lock", "--bin-links", "--include=optional"];
const QUIET = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];

/**
 * Many agents have their program in an optional dependency for each platform. When its download fails, npm leaves it
 * out and reports success.
 */
function checkPlatformPackages(packages: JsonObject, folder: string): void {
  const isForUs = (path: string): boolean => {
    const { os, cpu } = asObject(packages[path]);
    return asArray(os).includes(process.platform) && asArray(cpu).includes(process.arch);
  };
  for (const { optional, optionalDependencies } of Object.values(packages).map(asObject)) {
    const paths = Object.keys(asObject(optionalDependencies)).map((name) => `node_modules/${name}`);
    // There may be one for each C library.
    const builds = optional ? [] : paths.filter(isForUs);
    if (builds[0] && !builds.some((path) => existsSync(join(folder, path, "package.json")))) {
      const name = builds[0].replace("node_modules/", "");
      throw new Error(`npm could not install ${quoted(name)}, which it needs on this platform`);
    }
  }
}

/** As npx chooses: the only program, or else the one that is named after the package. */
function chooseBin(bins: JsonObject, packageName: string): string {
  const names = Object.keys(bins);
  const name =
    new Set(Object.values(bins)).size === 1 ? names[0] : names.find((one) => one === posix.basename(packageName));
  if (name === undefined) throw new Error(`the package ${packageName} has no single command, and none of its own name`);
  return posix.basename(name);
}

/** Gives the command, relative to `folder`. */
export async function installFromNpm(
  { specifier, name }: Package,
  folder: string,
  tools: Tools,
  job: Job,
): Promise<string> {
  job.report(`Installing ${specifier} with npm`);
  writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
  const flags = [
    `--prefix=${folder}`,
    `--fetch-timeout=${Math.ceil(job.timeoutMs)}`,
    ...QUICK_RETRIES,
    ...LAYOUT,
    ...QUIET,
  ];
  await tools.run({ tool: "npm", args: ["install", ...flags, specifier], cwd: folder });
  const packages = asObject(asObject(tryParse(readFileSync(join(folder, "package-lock.json"), "utf8"))).packages);
  checkPlatformPackages(packages, folder);
  const bin = chooseBin(asObject(asObject(packages[`node_modules/${name}`]).bin), name);
  return `node_modules/.bin/${bin}${process.platform === "win32" ? ".cmd" : ""}`;
}
