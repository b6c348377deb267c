import type { PortsByPid } from "./system/types.js";
import type { ProcessTree } from "./tree.js";

/** Tells the servers that turns have started from what an agent listens on by itself. */
export class WorkPorts {
  #hasBegun = false;
  #ownPorts = new Set<number>();
  /** Start times by pid. A helper, such as an MCP server, may still be starting when the first turn begins. */
  #helpers = new Map<number, number>();

  /** What the last look found is the agent's own. */
  beginWork(): void {
    this.#hasBegun = true;
  }

  /** Takes a look's result, and gives the ports that are work, ascending. */
  among({ living, lease }: ProcessTree, portsByPid: PortsByPid): number[] {
    const portsOf = (processes: typeof living): number[] => processes.flatMap(({ pid }) => portsByPid.get(pid) ?? []);
    if (!this.#hasBegun) {
      this.#ownPorts = new Set(portsOf(living));
      this.#helpers = new Map(living.map(({ pid, startTime }) => [pid, startTime]));
      this.#helpers.delete(lease.rootPid);
    }
    const others = living.filter(({ pid, startTime }) => this.#helpers.get(pid) !== startTime);
    return [...new Set(portsOf(others))].filter((port) => !this.#ownPorts.has(port)).sort((a, b) => a - b);
  }
}
