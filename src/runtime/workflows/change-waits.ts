// `changes` with `waitMs`: calls that wait for the next change that passes their filter.
import type { ParamsOf, ResultOf } from "../../protocol/generated/types.js";
import type { Queries } from "../../store/queries.js";
import type { Clock } from "../clock.js";
import type { Commit, CommitListener } from "../commit/committer.js";

const MAX_WAIT_MS = 60_000;

type Page = ResultOf<"changes">;

interface Wait {
  connectionId: string;
  params: ParamsOf<"changes">;
  /** Answers with what there is now. */
  end(): void;
}

export class ChangeWaits implements CommitListener {
  readonly #waits = new Set<Wait>();
  #isClosed = false;

  constructor(
    private readonly queries: Pick<Queries, "changes">,
    private readonly clock: Clock,
  ) {}

  read(params: ParamsOf<"changes">, connectionId: string): Page | Promise<Page> {
    const page = this.queries.changes(params);
    const { waitMs = 0 } = params;
    if (page.changes.length > 0 || waitMs === 0 || this.#isClosed) return page;
    return new Promise((resolve, reject) => {
      const end = (): void => {
        cancelTimer();
        this.#waits.delete(wait);
        try {
          resolve(this.queries.changes(wait.params));
        } catch (error) {
          reject(error);
        }
      };
      const wait = { connectionId, params: { ...params, after: page.cursor }, end };
      const cancelTimer = this.clock.after(Math.min(waitMs, MAX_WAIT_MS), end);
      this.#waits.add(wait);
    });
  }

  onCommit({ changes }: Commit): void {
    const newest = changes.at(-1)?.cursor;
    if (newest === undefined) return;
    for (const { params, end } of this.#waits) {
      const { after = 0, kinds } = params;
      if (changes.some(({ cursor, kind }) => cursor > after && (kinds?.includes(kind) ?? true))) end();
      // Left behind, its cursor could expire while it waits.
      else params.after = Math.max(after, newest);
    }
  }

  onConnectionEnded(connectionId: string): void {
    for (const wait of this.#waits) if (wait.connectionId === connectionId) wait.end();
  }

  /** No change will come any more. */
  close(): void {
    this.#isClosed = true;
    for (const { end } of this.#waits) end();
  }
}
