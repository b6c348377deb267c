/** A read of many records. It yields wherever a runtime may pause it, to serve other calls. */
export type Scan<Result> = Generator<void, Result>;

/** A few milliseconds' worth. */
export const RECORDS_BETWEEN_PAUSES = 256;

export function atOnce<Result>(scan: Scan<Result>): Result {
  for (;;) {
    const step = scan.next();
    if (step.done) return step.value;
  }
}
