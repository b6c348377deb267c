// The last line of defence, for when the runtime and its watchdog are killed together.
import { closeSync, constants, ftruncateSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { messageOf } from "../protocol/errors.js";
import { asArray, asNumber, asObject, tryParse } from "../protocol/json.js";
import type { Log } from "../protocol/log.js";
import { withSpareDescriptor } from "./descriptors.js";
import { endAbandonedTrees } from "./end-tree.js";
import { errorCode } from "./system/common.js";
import type { OperatingSystem, ProcessIdentity } from "./system/types.js";
import { Census, type Lease, ProcessTree } from "./tree.js";

function isIdentity(value: unknown): value is ProcessIdentity {
  const { pid, startTime } = asObject(value);
  // To kill(2), 0 and below are whole groups, and 1 is nobody's descendant.
  return Number.isInteger(pid) && (pid as number) > 1 && typeof startTime === "number";
}

/** One line of JSON: `{bootId, holder, trees: [{rootPid, mark, members}]}`. There is no file while there is no agent. */
export class LeaseFile {
  #bootId: string | undefined;

  constructor(
    private readonly path: string,
    private readonly system: OperatingSystem,
    private readonly log: Log,
  ) {}

  /** Ends what an earlier runtime left running. Never fails. */
  async sweep(): Promise<void> {
    try {
      const { bootId, holder, trees } = asObject(tryParse(readFileSync(this.path, "utf8").split("\n")[0] ?? ""));
      if (bootId === this.system.bootId()) await this.#endTrees(holder, asArray(trees));
      rmSync(this.path, { force: true });
    } catch (error) {
      if (errorCode(error) === "ENOENT") return;
      this.log.warn({ file: this.path, cause: messageOf(error) }, "cannot check for processes left by an earlier run");
    }
  }

  async #endTrees(holder: unknown, trees: unknown[]): Promise<void> {
    const census = new Census(await this.system.processes("all"));
    // If the runtime that wrote the leases still runs, this directory is a copy of its own, and the agents are in use.
    if (isIdentity(holder) && census.find(holder)) return;
    const leases = trees.map(asObject).map((tree) => ({
      rootPid: Number(tree.rootPid),
      mark: asNumber(tree.mark),
      members: asArray(tree.members).filter(
        (member): member is ProcessIdentity => isIdentity(member) && !!census.find(member),
      ),
      // Pids may have been reused since the file was written, and a leader has no start time to check against.
      leaderPids: [],
    }));
    const pids = leases.flatMap((lease) => {
      const tree = new ProcessTree(lease);
      tree.update(census);
      return tree.pids;
    });
    if (pids.length === 0) return;
    this.log.info({ pids }, "ending processes left by an earlier run");
    const survivors = await endAbandonedTrees(leases, this.system);
    if (survivors.length > 0) this.log.warn({ pids: survivors }, "cannot end processes left by an earlier run");
  }

  /** False if it could not be written, which is no reason to refuse an agent. */
  store(holder: ProcessIdentity | undefined, leases: readonly Lease[]): boolean {
    try {
      if (leases.length === 0) rmSync(this.path, { force: true });
      else {
        const trees = leases.map(({ rootPid, mark, members }) => ({ rootPid, mark, members }));
        withSpareDescriptor(() => {
          this.#bootId ??= this.system.bootId();
          this.#overwrite(`${JSON.stringify({ bootId: this.#bootId, holder, trees })}\n`);
        });
      }
      return true;
    } catch (error) {
      this.log.debug({ file: this.path, cause: messageOf(error) }, "cannot store the process leases");
      return false;
    }
  }

  // In place, so that it mostly works on a full disk; and not synced, since a power cut ends the processes too.
  #overwrite(line: string): void {
    const descriptor = openSync(this.path, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      if (writeSync(descriptor, line) < line.length) throw new Error("the disk is full");
      ftruncateSync(descriptor, line.length);
    } finally {
      closeSync(descriptor);
    }
  }
}
