/** Takes the frames that a splitter cuts from a host's bytes. */
export interface InputHandlers {
  onFrame(text: string): void;
  /** `head` is the start of what could not be read, which may hold its id. */
  onUnreadable(head: string, problem: string): void;
}
