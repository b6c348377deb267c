/** The command line was misused, which exits with 2 where any other failure exits with 1. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
