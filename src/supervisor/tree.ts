// Which processes belong to an agent. No I/O: it is told what the system lists.
import { append } from "./system/common.js";
import type { ProcessIdentity, ProcessInfo, ProcessTable } from "./system/types.js";

/** What another process needs in order to find a tree again. */
export interface Lease {
  rootPid: number;
  mark?: number | undefined;
  members: ProcessIdentity[];
  /** Members, living or not, whose session or group was still in use. Good for moments only: pids are reused. */
  leaderPids: number[];
}

/** One look at the system, indexed once for all trees. */
export class Census {
  readonly byParent = new Map<number, ProcessInfo[]>();
  readonly byLeader = new Map<number, ProcessInfo[]>();
  readonly byMark = new Map<number, ProcessInfo[]>();

  constructor(readonly table: ProcessTable) {
    for (const info of table.values()) {
      append(this.byParent, info.parentPid, info);
      append(this.byLeader, info.leaderPid, info);
      if (info.mark !== undefined) append(this.byMark, info.mark, info);
    }
  }

  /** The process with this identity, or `undefined` if it has ended, even if another process now has its pid. */
  find({ pid, startTime }: ProcessIdentity): ProcessInfo | undefined {
    const info = this.table.get(pid);
    return info?.startTime === startTime ? info : undefined;
  }
}

/**
 * A process joins as the child of a member, by being in a session that a member made, or by bearing the tree's mark.
 * It stays a member until it ends, wherever it moves.
 */
export class ProcessTree {
  /** As of the last update. */
  living: readonly ProcessInfo[] = [];
  #lease: Lease;
  #awaitsRoot = false;

  constructor(lease: Lease) {
    this.#lease = lease;
  }

  /** For a child that this process has just spawned as the leader of a session. The next update identifies it. */
  static ofChild(pid: number, mark?: number): ProcessTree {
    const tree = new ProcessTree({ rootPid: pid, mark, members: [], leaderPids: [pid] });
    tree.#awaitsRoot = true;
    return tree;
  }

  get lease(): Lease {
    return this.#lease;
  }

  get pids(): number[] {
    return this.#awaitsRoot ? [this.#lease.rootPid] : this.#lease.members.map(({ pid }) => pid);
  }

  update(census: Census): void {
    const { rootPid, mark, members, leaderPids } = this.#lease;
    const found = new Set(members.flatMap((member) => census.find(member) ?? []));
    const root = census.table.get(rootPid);
    if (this.#awaitsRoot && root?.parentPid === process.pid) found.add(root);
    this.#awaitsRoot = false;
    if (mark !== undefined) for (const marked of census.byMark.get(mark) ?? []) found.add(marked);

    // The system does not reuse a pid while a session has it as its id. So the session of an ended member holds our
    // orphans, unless the pid is in use again: then that session is a stranger's.
    const formerPids = new Set([...leaderPids, ...members.map(({ pid }) => pid)]);
    const ended = [...formerPids].filter((pid) => !census.table.has(pid));
    for (const pid of ended) for (const orphan of census.byLeader.get(pid) ?? []) found.add(orphan);

    for (const member of found) {
      const relatives = [...(census.byParent.get(member.pid) ?? []), ...(census.byLeader.get(member.pid) ?? [])];
      // A process that is older than the member is related to an earlier process with the same pid.
      for (const relative of relatives) if (relative.startTime >= member.startTime) found.add(relative);
    }

    this.living = [...found];
    this.#lease = {
      rootPid,
      mark,
      members: this.living.map(({ pid, startTime }) => ({ pid, startTime })),
      leaderPids: [...ended, ...this.living.map(({ pid }) => pid)].filter((pid) => census.byLeader.has(pid)),
    };
  }
}
