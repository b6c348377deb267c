import { messageOf } from "../protocol/errors.js";
import { NAME, VERSION } from "../protocol/identity.js";
import { MIB } from "../protocol/limits.js";
import { setDeadline } from "../supervisor/deadline.js";
import type { Job } from "./job.js";

/** Without its query, which may hold a token. */
export const shownUrl = (url: URL): string => url.origin + url.pathname;

/** The message of `fetch` is only "fetch failed", and that of a failure on several addresses is empty. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}

/** The body at a URL. It throws unless all of it arrives, without a stall and within `maxBytes`. */
export async function* download(url: URL, maxBytes: number, step: string, job: Job): AsyncGenerator<Uint8Array> {
  if (url.username || url.password) throw new Error(`the URL ${shownUrl(url)} must not hold a user or a password`);
  const ending = new AbortController();
  const signal = AbortSignal.any([job.signal, ending.signal]);
  async function fromServer<Value>(failure: string, work: Promise<Value>): Promise<Value> {
    const cancel = setDeadline(job.timeoutMs, () => ending.abort());
    try {
      return await work;
    } catch (error) {
      const stalled = `the download of ${shownUrl(url)} stalled: nothing came for ${job.timeoutMs / 1000} s`;
      throw new Error(ending.signal.aborted ? stalled : `${failure}: ${causeOf(error)}`);
    } finally {
      cancel();
    }
  }
  const tooLarge = (): Error => new Error(`${shownUrl(url)} is larger than the limit of ${maxBytes / MIB} MiB`);

  job.report(step);
  try {
    // A digest is of the file as it is stored, which `fetch` would otherwise be free to decompress.
    const headers = { "accept-encoding": "identity", "user-agent": `${NAME}/${VERSION}` };
    const response = await fromServer(`cannot reach ${shownUrl(url)}`, fetch(url, { headers, signal }));
    if (response.status !== 200 || !response.body)
      throw new Error(`${shownUrl(url)} answered with HTTP ${response.status}`);
    if (url.protocol === "https:" && !response.url.startsWith("https:")) {
      throw new Error(`${shownUrl(url)} redirects to an address without TLS`);
    }
    const total = Number(response.headers.get("content-length"));
    if (total > maxBytes) throw tooLarge();
    const reader = response.body.getReader();
    for (let bytes = 0; ; ) {
      const { value } = await fromServer(`the download of ${shownUrl(url)} was cut short`, reader.read());
      if (!value) return;
      bytes += value.length;
      if (bytes > maxBytes) throw tooLarge();
      job.report(step, bytes, total);
      yield value;
    }
  } finally {
    ending.abort();
  }
}
