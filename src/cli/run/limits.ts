import type { Client } from "../../client/index.js";
import type { Budget, Notes } from "../../protocol/generated/types.js";
import { tell } from "../output/print.js";
import type { RunOptions } from "./options.js";

export interface Limits {
  describe(excess: Notes["budgetExceeded"]): string;
  /** Gives the session its own budget back. */
  lift(): Promise<void>;
}

/** A session's budget counts all its turns, where the flags are about this one. */
export async function imposeLimits(
  client: Client,
  sessionId: string,
  { maxCost, maxSeconds }: RunOptions,
): Promise<Limits> {
  // Not shared: a limit could cancel the turn of whoever owns the agent.
  const configure = (budget: Budget): Promise<null> => client.call("configureSession", { sessionId, budget });
  const { usage, budget } = await client.call("getSession", { sessionId });
  const { unenforced: _, ...own } = budget;
  const added = {
    ...(maxCost !== undefined && { maxCost: (usage.cost ?? 0) + maxCost }),
    ...(maxSeconds !== undefined && { maxSeconds: usage.activeSeconds + maxSeconds }),
  };
  const isLimited = Object.keys(added).length > 0;
  if (isLimited) await configure({ ...own, ...added });
  return {
    describe({ limit, max }) {
      if (limit === "maxCost" && maxCost !== undefined) return `the turn went past --max-cost ${maxCost}`;
      if (limit === "maxSeconds" && maxSeconds !== undefined) return `the turn went past --max-seconds ${maxSeconds}`;
      return `the session went past its budget: ${limit} is ${max}`;
    },
    async lift() {
      if (!isLimited) return;
      const { unenforced } = (await client.call("getSession", { sessionId })).budget;
      if (maxCost !== undefined && unenforced.includes("maxCost")) {
        tell("the agent reported no cost, so --max-cost had no effect");
      }
      await configure(own);
    },
  };
}
