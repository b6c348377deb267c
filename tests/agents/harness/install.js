import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { CATALOG, selectedAgents } from "./catalog.js";

export const CACHE = resolve(
  process.env.ACP_TEST_AGENTS_CACHE || fileURLToPath(new URL("../../../.cache/agents", import.meta.url)),
);

/** Installs an agent, or another package, unless it is cached, and gives the directory that holds its command. */
export async function install(name, { package: packageName, version, binDirectory = ".bin" } = CATALOG[name]) {
  const directory = join(CACHE, `${name}-${version}`);
  if (!existsSync(directory)) await installInto(directory, `${packageName}@${version}`);
  return join(directory, "node_modules", binDirectory);
}

/** The directory appears whole or not at all, so an interrupted install is never taken for a cached one. */
async function installInto(directory, specifier) {
  console.error(`Installing ${specifier} in ${directory}`);
  mkdirSync(CACHE, { recursive: true });
  const partial = mkdtempSync(`${directory}.partial-`);
  try {
    await execa("npm", ["install", "--prefix", partial, "--ignore-scripts", "--no-audit", "--no-fund", specifier]);
    // Another run may have been faster.
    if (!existsSync(directory)) renameSync(partial, directory);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Vitest's global setup: no test's time limit has to cover a download. */
export async function setup() {
  for (const name of selectedAgents()) await install(name);
}
