// Group commit. Whatever is staged within one turn of the event loop goes to disk in one transaction, and only then
// to agents and hosts. Nothing flushes in the middle of a step, so a frame and the state it causes stay together.
import type { Transaction } from "../journal/transaction.js";
import { messageOf, type RuntimeError, refusal } from "../protocol/errors.js";
import { KIB } from "../protocol/limits.js";
import { escapeLineSeparators } from "../protocol/lines.js";
import { lengthOf } from "../protocol/span.js";
import type { Agent } from "./agent.js";
import type { Core } from "./core.js";
import type { RecordedFrame } from "./observer.js";

const FULL_BATCH_BYTES = 256 * KIB;
/** A flood of noise, or one long line, fills no batch. */
const MAX_TURNS_WAITED = 16;
const RETRY_EVERY_MS = 250;

const writeLine = (agent: Agent, line: string): void => agent.process.write(`${escapeLineSeparators(line)}\n`);

export interface Writer {
  /** May be called again, after a commit that failed. */
  write(transaction: Transaction): void;
  onCommitted?(): void;
}

interface Transmission {
  agent: Agent;
  line: string;
  isResponse: boolean;
}

export class Committer {
  /** Why the journal cannot be written, while it cannot. */
  outage: string | undefined;
  #writers = new Set<Writer>();
  #frames: RecordedFrame[] = [];
  #transmissions: Transmission[] = [];
  #afterwards: (() => void)[] = [];
  #stagedBytes = 0;
  #isScheduled = false;
  #expectsMore = false;
  #turnsWaited = 0;

  constructor(private readonly core: Core) {}

  get isFull(): boolean {
    return this.#stagedBytes >= FULL_BATCH_BYTES;
  }

  add(writer: Writer): void {
    this.#writers.add(writer);
    this.#schedule();
  }

  /** Puts the commit off by one turn of the event loop, unless it is full: one sync then covers more of a flood. */
  expectMore(): void {
    this.#expectsMore = this.#isScheduled;
  }

  has(writer: Writer): boolean {
    return this.#writers.has(writer);
  }

  stage(recorded: RecordedFrame): void {
    this.#frames.push(recorded);
    this.#stagedBytes += lengthOf(recorded.frame);
  }

  transmit(transmission: Transmission): void {
    this.#transmissions.push(transmission);
  }

  afterCommit(action: () => void): void {
    this.#afterwards.push(action);
    this.#schedule();
  }

  /** Gives `result` once all that has been staged so far is on disk. */
  committed<Result>(result: Result): Promise<Result> {
    return new Promise((resolve) => this.afterCommit(() => resolve(result)));
  }

  outageRefusal(): RuntimeError | undefined {
    if (this.outage === undefined) return undefined;
    return refusal("journal_unavailable", `${this.outage}; all goes on once it can be`);
  }

  /** Commits what `work` stages. If that fails, its frames reach the agent all the same: a cancel cannot wait for a disk. */
  urgently(agent: Agent, work: () => void): void {
    const first = this.#transmissions.length;
    work();
    this.flush();
    if (this.outage === undefined) return;
    const urgent = this.#transmissions.splice(first);
    for (const { line } of urgent) writeLine(agent, line);
    // A cancel that has overtaken a held prompt must also follow it.
    if (this.#transmissions.some((held) => held.agent === agent)) {
      this.#transmissions.push(...urgent.filter(({ isResponse }) => !isResponse));
    }
  }

  /** During an outage only the timer tries again. */
  flush(): void {
    if (this.outage === undefined) this.#attempt();
  }

  /** Tries even during an outage. Returns whether all is on disk. */
  insist(): boolean {
    this.#attempt();
    return this.outage === undefined;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    this.core.clock.soon(() => {
      const mayWait = this.#expectsMore && !this.isFull && ++this.#turnsWaited <= MAX_TURNS_WAITED;
      this.#isScheduled = this.#expectsMore = false;
      if (mayWait) this.#schedule();
      else {
        this.#turnsWaited = 0;
        this.flush();
      }
    });
  }

  #attempt(): void {
    const [writers, frames, transmissions, afterwards] = [
      this.#writers,
      this.#frames,
      this.#transmissions,
      this.#afterwards,
    ];
    try {
      if (writers.size > 0) {
        this.core.journal.commit((transaction) => {
          for (const writer of writers) writer.write(transaction);
        });
      }
    } catch (error) {
      this.#fail(error);
      return;
    }
    [this.#writers, this.#frames, this.#transmissions, this.#afterwards] = [new Set(), [], [], []];
    this.#stagedBytes = 0;
    for (const { agent, line } of transmissions) writeLine(agent, line);
    if (frames.length > 0) this.core.observer.onFrames(frames);
    for (const writer of writers) writer.onCommitted?.();
    for (const action of afterwards) action();
    if (this.outage !== undefined) this.#resume();
  }

  #fail(error: unknown): void {
    const { agents, clock, log, observer } = this.core;
    clock.after(RETRY_EVERY_MS, () => this.#attempt());
    if (this.outage !== undefined) return;
    this.outage = `the journal cannot be written: ${messageOf(error)}`;
    log.error({}, this.outage);
    for (const agent of agents.values()) agent.hold(this);
    observer.onJournalError(this.outage);
  }

  #resume(): void {
    this.outage = undefined;
    this.core.log.info({}, "the journal can be written again");
    for (const agent of this.core.agents.values()) {
      agent.release(this);
      for (const session of agent.sessions.values()) session.apply({ type: "tick" });
    }
  }
}
