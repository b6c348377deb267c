/** How far the runtime has got toward its end. Neither flag is ever cleared. */
export interface Phase {
  /** It takes no new turns. */
  isQuiescing: boolean;
  /** It starts no new agents. */
  isShuttingDown: boolean;
}
