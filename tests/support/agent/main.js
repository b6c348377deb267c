// An ACP agent that does what its prompt spells out. See ../README.md.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { METHODS } from "./methods.js";
import { hooks, options } from "./options.js";
import { peer, rpcError, toWireError } from "./peer.js";
import { checkSignIn, logInOnTerminal } from "./sign-in.js";

if (options.login) logInOnTerminal();

const runHook = (name, params) =>
  METHODS["_scripted/run"]({ sessionId: params.sessionId ?? params._meta?.sessionId, steps: hooks[name] });

async function dispatch({ method, params = {} }) {
  if (hooks[method]) await runHook(method, params);
  checkSignIn(method);
  if (!METHODS[method]) throw rpcError(-32601, `no method ${method}`);
  return METHODS[method](params);
}

async function onLine(line) {
  if (options.dir) appendFileSync(join(options.dir, "received.jsonl"), `${line}\n`);
  const message = JSON.parse(line);
  if (!("method" in message)) return peer.settle(message);
  const outcome = await dispatch(message).then(
    (result) => ({ result: result ?? null }),
    (error) => ({ error: toWireError(error) }),
  );
  if ("id" in message) await peer.send({ id: message.id, ...outcome });
}

function onPipeClosed() {
  if (!peer.lingers) process.exit(0);
}

process.stdout.on("error", onPipeClosed);
process.stderr.on("error", onPipeClosed);
createInterface({ input: process.stdin }).on("line", onLine).on("close", onPipeClosed);
if (hooks.start) await runHook("start", {});
