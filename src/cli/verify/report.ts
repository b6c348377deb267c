/** What the checking process tells its parent, one JSON value a line. Each stands if the process dies right after. */
export type Report =
  | { type: "refused"; message: string }
  /** What follows is about this log, the `index`th of `total`. */
  | { type: "log"; log: number; index: number; total: number }
  | { type: "session"; sessionId: string }
  | { type: "frames"; count: number }
  | { type: "problem"; problem: string }
  /** What follows is about the file as a whole. */
  | { type: "file" }
  | { type: "done" };

/** The two lists of logs. Damage may cut either short, or crash whoever reads it. */
export type LogSource = "heads" | "index";
