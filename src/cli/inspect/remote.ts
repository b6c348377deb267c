import { connect } from "../../client/index.js";
import { dialAddress } from "../../client/node/sockets.js";
import { messageOf } from "../../protocol/errors.js";
import { readTokens } from "../serve/plan.js";
import { UsageError } from "../usage-error.js";
import { Relay } from "./relay.js";
import type { Source } from "./source.js";

/** The runtime at an address. It is tried once now, so that a wrong address or token fails in the terminal. */
export async function remoteSource(url: string, tokenFile: string | undefined): Promise<Source> {
  if (!/^(wss?|unix):\/\/./.test(url)) {
    throw new UsageError(`--url takes ws://HOST:PORT, wss://HOST:PORT or unix://PATH, not ${url}`);
  }
  const tokens = url.startsWith("unix:") ? undefined : readTokens({ tokenFile });
  const token = tokens?.full ?? tokens?.read;
  try {
    await (await connect(url, { token, reconnect: false })).close();
  } catch (error) {
    throw new Error(`cannot reach the runtime at ${url}: ${messageOf(error)}`);
  }
  const relay = new Relay(await dialAddress(url, { token }));
  return {
    describe: () => ({ kind: "remote", place: url, problem: relay.problem }),
    accept: (page) => relay.accept(page),
  };
}
