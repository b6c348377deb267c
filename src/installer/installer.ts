// Adds and removes agents, all or nothing. Until its manifest is renamed into place, an install is only litter, which
// the next holder of the lock sweeps away.
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { JournalError } from "../journal/errors.js";
import { acquireLock, type WriterLock } from "../journal/lock.js";
import { messageOf } from "../protocol/errors.js";
import { locateEngine } from "../supervisor/command.js";
import { AGENT_ID, type Installs, type Manifest } from "../supervisor/installs.js";
import { installBinary } from "./binary.js";
import { type Job, quoted } from "./job.js";
import { installFromNpm } from "./npm.js";
import { chooseOffer, type Offer } from "./offer.js";
import { findAgent } from "./registry.js";
import { Tools } from "./tools.js";
import { installFromUv } from "./uv.js";

const TRY_LOCK_EVERY_MS = 200;

export interface Added {
  engine: string;
  version: string;
  previousVersion: string | null;
  distribution: Manifest["distribution"];
  /** The digest that the download was checked against. */
  sha256: string | null;
  command: string;
}

export interface Removed {
  engine: string;
  /** An agent still runs from its files. */
  isInUse: boolean;
}

/** The lock dies with its process, and every step that is taken under it has a time limit. */
async function waitForLock(directory: string, job: Job): Promise<WriterLock> {
  for (; ; await delay(TRY_LOCK_EVERY_MS, undefined, { signal: job.signal })) {
    try {
      return acquireLock(directory);
    } catch (error) {
      if (!(error instanceof JournalError && error.kind === "locked")) throw error;
      job.report("Waiting for another `engines` command");
    }
  }
}

async function exclusively<Result>(installs: Installs, job: Job, work: () => Promise<Result>): Promise<Result> {
  for (const path of [installs.manifests, installs.files]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const lock = await waitForLock(installs.root, job);
  try {
    await installs.sweep();
    return await work();
  } finally {
    await installs.sweep();
    await lock.release();
  }
}

async function fill(folder: string, { distribution }: Offer, installs: Installs, job: Job): Promise<string> {
  if (distribution.kind === "binary") return installBinary(distribution, folder, job);
  const tools = new Tools(installs.root, job);
  try {
    return await (distribution.kind === "npx" ? installFromNpm : installFromUv)(distribution, folder, tools, job);
  } finally {
    await tools.close();
  }
}

async function install(installs: Installs, id: string, offer: Offer, job: Job): Promise<Added> {
  const { version, distribution, args, env } = offer;
  const folder = mkdtempSync(join(installs.files, `${id}.`));
  const engine = { command: await fill(folder, offer, installs, job), args, env };
  const command = join(folder, engine.command);
  if (!locateEngine(id, { command }, job.env).path)
    throw new Error(`its command ${quoted(engine.command)} cannot be run`);

  const previous = installs.manifestOf(id);
  const manifest: Manifest = { version, distribution: distribution.kind, folder: basename(folder), engine };
  writeFileSync(`${folder}.json`, `${JSON.stringify(manifest, null, 2)}\n`, { flush: true });
  job.signal.throwIfAborted();
  renameSync(`${folder}.json`, installs.manifestFile(id));
  return {
    engine: id,
    version,
    previousVersion: previous instanceof Error ? null : (previous?.version ?? null),
    distribution: distribution.kind,
    sha256: distribution.kind === "binary" ? (distribution.sha256 ?? null) : null,
    command,
  };
}

/** Installs the version that the registry has, in place of any other. */
export async function addAgent(installs: Installs, id: string, registry: string, job: Job): Promise<Added> {
  const agent = await findAgent(id, registry, job);
  try {
    const offer = chooseOffer(agent, job.env);
    return await exclusively(installs, job, () => install(installs, id, offer, job));
  } catch (error) {
    throw new Error(`cannot install ${quoted(id)}: ${messageOf(error)}`);
  }
}

export async function removeAgent(installs: Installs, id: string, job: Job): Promise<Removed> {
  if (!AGENT_ID.test(id) || installs.manifestOf(id) === undefined) {
    const installed = [...installs.read().manifests.keys()].join(", ") || "none";
    throw new Error(`${quoted(id)} is not an installed agent; this data directory has ${installed}`);
  }
  return exclusively(installs, job, async () => {
    const manifest = installs.manifestOf(id);
    rmSync(installs.manifestFile(id), { force: true });
    return {
      engine: id,
      isInUse: manifest !== undefined && !(manifest instanceof Error) && installs.isHeld(manifest.folder),
    };
  });
}
