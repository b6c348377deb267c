import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { CATALOG, lacksItsNode, selectedAgents } from "./catalog.js";

export const CACHE = resolve(
  process.env.ACP_TEST_AGENTS_CACHE || fileURLToPath(new URL("../../../.cache/agents", import.meta.url)),
);

/** Installs an agent, or another package, unless it is cached, and gives the directory that holds its command. */
export async function install(name, entry = CATALOG[name]) {
  const { package: packageName, version, alongWith = [], binDirectory = ".bin" } = entry;
  const directory = join(CACHE, `${name}-${version}`);
  if (!existsSync(directory)) await installInto(directory, [`${packageName}@${version}`, ...alongWith]);
  return join(directory, "node_modules", binDirectory);
}

/** The directory appears whole or not at all, so an interrupted install is never taken for a cached one. */
async function installInto(directory, specifiers) {
  console.error(`Installing ${specifiers.join(" and ")} in ${directory}`);
  mkdirSync(CACHE, { recursive: true });
  const partial = mkdtempSync(`${directory}.partial-`);
  try {
    await execa("npm", ["install", "--prefix", partial, "--ignore-scripts", "--no-audit", "--no-fund", ...specifiers]);
    // Another run may have been faster.
    if (!existsSync(directory)) renameSync(partial, directory);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Vitest's global setup: no test's time limit has to cover a download. */
export async function setup() {
  const leftOut = process.env.ACP_TEST_AGENTS ? [] : Object.keys(CATALOG).filter(lacksItsNode);
  if (leftOut.length > 0) console.error(`Leaving out ${leftOut.join(" and ")}: name a Node 22 in ACP_TEST_NODE_22`);
  for (const name of selectedAgents()) await install(name);
}
