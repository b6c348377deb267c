import { constants } from "node:os";
import type { Screen } from "./screen.js";

const SIGNAL_EXIT_BASE = 128;

/** The first Ctrl-C cancels the turn, the second stops the agent, and a third waits for nothing. */
export class Interruptions {
  readonly #cancel = new AbortController();
  readonly cancelled = this.#cancel.signal;
  readonly stopped: Promise<void>;
  /** Set by the first signal, as a shell would report it. */
  exitCode: number | undefined;
  /** Until the prompt is sent there is nothing to cancel. */
  hasTurn = false;

  constructor(screen: Screen) {
    let isStopping = false;
    this.stopped = new Promise((stop) => {
      // As after `| head`. In the daemon, the turn would otherwise run on for nobody.
      process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => {
        if (code !== "EPIPE") this.exitCode ??= 1;
        this.#cancel.abort();
        stop();
      });
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
        process.on(signal, () => {
          this.exitCode ??= SIGNAL_EXIT_BASE + constants.signals[signal];
          if (isStopping) process.exit(this.exitCode);
          isStopping = signal !== "SIGINT" || this.cancelled.aborted || !this.hasTurn;
          screen.note(isStopping ? "Stopping." : "Cancelling. Press Ctrl-C again to stop the agent.", "yellow");
          this.#cancel.abort();
          if (isStopping) stop();
        });
      }
    });
  }
}
