// An account, for an agent whose `signIn` names the method that needs one.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { options } from "./options.js";
import { peer, rpcError } from "./peer.js";

const isWanted = options.signIn !== "never";
const credentials = () => join(options.dir, "credentials");
/** Read at the start only, as real agents do. */
let isSignedIn = !isWanted || existsSync(credentials());

/** What `--login` does in place of speaking ACP. */
export function logInOnTerminal() {
  if (process.env.SCRIPTED_LOGIN === "yes") writeFileSync(credentials(), "");
  process.exit(0);
}

export function offeredSignIns({ capabilities, clientCapabilities }) {
  if (!isWanted) return {};
  const isNew = peer.version === 2;
  const named = (id, name) => ({ [isNew ? "methodId" : "id"]: id, name });
  const env = isNew ? [{ name: "SCRIPTED_LOGIN", value: "yes" }] : { SCRIPTED_LOGIN: "yes" };
  const terminal = { ...named("login", "Log in"), type: "terminal", args: ["--login"], env };
  const hasTerminal = isNew
    ? capabilities?.auth?.terminal instanceof Object
    : clientCapabilities?.auth?.terminal === true;
  return {
    authMethods: [{ ...named("key", "API key"), ...(isNew && { type: "agent" }) }, ...(hasTerminal ? [terminal] : [])],
  };
}

export function authenticate({ _meta }) {
  if (isWanted && _meta?.key !== "right") throw rpcError(-32602, "that key is wrong");
  isSignedIn = true;
  return {};
}

export function checkSignIn(method) {
  if (!isSignedIn && method === options.signIn) throw rpcError(-32000, "Authentication required");
}
