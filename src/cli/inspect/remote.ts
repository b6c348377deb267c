import { dialAddress } from "../../client/node/sockets.js";
import { connectTo, tokenFor } from "../remote.js";
import { Relay } from "./relay.js";
import type { Source } from "./source.js";

/** The runtime at an address. It is tried once now, so that a wrong address or token fails in the terminal. */
export async function remoteSource(url: string, tokenFile: string | undefined): Promise<Source> {
  const token = tokenFor(url, tokenFile);
  await (await connectTo(url, token)).close();
  const relay = new Relay(await dialAddress(url, { token }));
  return {
    describe: () => ({ kind: "remote", place: url, problem: relay.problem }),
    accept: (page) => relay.accept(page),
  };
}
