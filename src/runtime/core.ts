import type { Journal } from "../journal/journal.js";
import type { Log } from "../protocol/log.js";
import type { Launcher } from "../supervisor/types.js";
import type { Agent } from "./agent.js";
import { Board } from "./board.js";
import type { Clock } from "./clock.js";
import { Committer } from "./committer.js";
import type { Observer } from "./observer.js";
import { Recollections } from "./recollections.js";
import { Sessions } from "./sessions.js";

export interface Dependencies {
  journal: Journal;
  launcher: Launcher;
  observer: Observer;
  clock: Clock;
  log: Log;
}

/** What the runtime's modules share. */
export class Core implements Dependencies {
  readonly journal: Journal;
  readonly launcher: Launcher;
  readonly observer: Observer;
  readonly clock: Clock;
  readonly log: Log;
  readonly committer: Committer = new Committer(this);
  readonly sessions: Sessions = new Sessions(this);
  readonly board: Board = new Board(this);
  readonly recollections = new Recollections();
  /** An id is taken until its `exit` event has gone out. */
  readonly agents = new Map<string, Agent>();
  isQuiescing = false;
  isShuttingDown = false;

  constructor({ journal, launcher, observer, clock, log }: Dependencies) {
    this.journal = journal;
    this.launcher = launcher;
    this.observer = observer;
    this.clock = clock;
    this.log = log;
  }
}

/** Who makes a request. */
export interface Caller {
  /** The connection's owner id, with the request's label if it has one. */
  actor: string;
  connection: { readonly id: string; readonly isOpen: boolean };
}
