// The agents that `engines add` has installed in a data directory, under engines/:
//
//   installed/ID.json         an agent's manifest. Its rename is the commit of an install
//   files/ID.RANDOM/          one install, which is never moved: a Python environment holds its own path
//   holds/ID.RANDOM.PID.N     while that process lives, something runs from those files
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../protocol/errors.js";
import type { Engine } from "../protocol/generated/types.js";
import { engineTable } from "../protocol/generated/validators.js";
import { asObject, tryParse } from "../protocol/json.js";

/** The registry's own rule, with a length. An id is a file's name, and has no dot. */
export const AGENT_ID = /^[a-z][a-z0-9-]{0,63}$/;
const FOLDER_NAME = /^[a-z][a-z0-9-]*\.\w+$/;

export interface Manifest {
  version: string;
  distribution: "binary" | "npx" | "uvx";
  /** A name under files/. */
  folder: string;
  /** Its command is relative to the folder. */
  engine: Engine;
}

function isManifest(value: unknown): value is Manifest {
  const { version, folder, engine } = asObject(value);
  return (
    typeof version === "string" &&
    typeof folder === "string" &&
    FOLDER_NAME.test(folder) &&
    engineTable({ engine: asObject(engine) })
  );
}

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory).sort();
  } catch (error) {
    if (asObject(error).code === "ENOENT" || asObject(error).code === "ENOTDIR") return [];
    throw error;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return asObject(error).code === "EPERM";
  }
}

let holdCount = 0;

export class Installs {
  readonly root: string;
  readonly manifests: string;
  readonly files: string;
  readonly #holds: string;

  constructor(dataDirectory: string) {
    this.root = join(dataDirectory, "engines");
    this.manifests = join(this.root, "installed");
    this.files = join(this.root, "files");
    this.#holds = join(this.root, "holds");
  }

  manifestFile(id: string): string {
    return join(this.manifests, `${id}.json`);
  }

  /** What is installed now. A fault is reported and never thrown, since it must not stop the other engines. */
  read(): { manifests: Map<string, Manifest>; problems: string[] } {
    const manifests = new Map<string, Manifest>();
    const problems: string[] = [];
    try {
      for (const name of namesIn(this.manifests)) {
        const id = name.replace(/\.json$/, "");
        if (id === name || !AGENT_ID.test(id)) continue;
        const found = this.manifestOf(id);
        if (found instanceof Error) problems.push(found.message);
        else if (found) manifests.set(id, found);
      }
    } catch (error) {
      problems.push(`cannot list the installed agents: ${messageOf(error)}`);
    }
    return { manifests, problems };
  }

  manifestOf(id: string): Manifest | Error | undefined {
    const file = this.manifestFile(id);
    try {
      const manifest = tryParse(readFileSync(file, "utf8"));
      if (isManifest(manifest)) return manifest;
      return new Error(`${file} is damaged. Run \`acp-runtime engines add ${id}\` again, or remove that engine`);
    } catch (error) {
      return asObject(error).code === "ENOENT" ? undefined : new Error(`cannot read ${file}: ${messageOf(error)}`);
    }
  }

  /** Keeps a folder through an upgrade or a removal. Gives the way to let go, which deletes it if it is unwanted by then. */
  hold(folder: string): () => Promise<void> {
    const file = join(this.#holds, `${folder}.${process.pid}.${holdCount++}`);
    try {
      mkdirSync(this.#holds, { recursive: true });
      writeFileSync(file, "");
    } catch {
      // A full disk is no reason to refuse the agent.
    }
    return async () => {
      try {
        rmSync(file, { force: true });
        await this.#deleteUnlessWanted(folder);
      } catch {
        // The next sweep tries again.
      }
    };
  }

  isHeld(folder: string): boolean {
    return this.#allHolds().some((hold) => hold.folder === folder && hold.isLive);
  }

  /** Deletes all that is neither installed nor held, so nothing may be installing. What resists waits for the next sweep. */
  async sweep(): Promise<void> {
    for (const { name, isLive } of this.#allHolds()) if (!isLive) rmSync(join(this.#holds, name), { force: true });
    await Promise.allSettled(namesIn(this.files).map((name) => this.#deleteUnlessWanted(name)));
  }

  #allHolds(): { name: string; folder: string; isLive: boolean }[] {
    return namesIn(this.#holds).map((name) => {
      const [id, random, pid] = name.split(".");
      return { name, folder: `${id}.${random}`, isLive: Number(pid) > 0 && isAlive(Number(pid)) };
    });
  }

  async #deleteUnlessWanted(folder: string): Promise<void> {
    const manifest = this.manifestOf(folder.split(".")[0] ?? "");
    if (manifest instanceof Error || manifest?.folder === folder || this.isHeld(folder)) return;
    await rm(join(this.files, folder), { recursive: true, force: true, maxRetries: 3 });
  }
}
