// The server, the library and the endpoint take time and chance from Node, so those have to follow the seed too.
// Vitest's fake timers are one clock for all, and could not drop the timers of a runtime that has crashed.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

const realSetImmediate = setImmediate;

/** Resolves when every promise and tick that is ready has run. */
export const letPromisesRun = () => new Promise((resolve) => realSetImmediate(resolve));

const handle = (cancel) => {
  const timer = { cancel, ref: () => timer, unref: () => timer };
  return timer;
};

/** A timer goes to the clock of the process whose step it is. Returns the way to undo it all. */
export function takeOverGlobals(currentClock, random) {
  const clear = (timer) => timer?.cancel?.();
  const timeout = (action, ms = 0) => handle(currentClock().after(ms, action));
  function interval(action, ms) {
    const clock = currentClock();
    const arm = () =>
      clock.after(ms, () => {
        cancel = arm();
        action();
      });
    let cancel = arm();
    return handle(() => cancel());
  }
  function immediate(action) {
    let isWanted = true;
    currentClock().soon(() => isWanted && action());
    return handle(() => (isWanted = false));
  }
  const sleep = (ms, value, { signal } = {}) =>
    new Promise((resolve, reject) => {
      timeout(() => resolve(value), ms);
      signal?.addEventListener("abort", () => reject(signal.reason));
    });
  const hex = (digits) => Array.from({ length: digits }, () => random.below(16).toString(16)).join("");

  const undo = [
    [globalThis, { setTimeout: timeout, setInterval: interval, setImmediate: immediate }],
    [globalThis, { clearTimeout: clear, clearInterval: clear, clearImmediate: clear }],
    [timers, { setTimeout: sleep }],
    [Date, { now: () => currentClock().now() }],
    [performance, { now: () => currentClock().monotonic() }],
    [Math, { random: () => random.fraction() }],
    [crypto, { randomUUID: () => [8, 4, 4, 4, 12].map(hex).join("-") }],
    [globalThis.crypto, { getRandomValues: (bytes) => bytes.map(() => random.below(256)) }],
  ].map(([target, fakes]) => {
    const real = Object.fromEntries(Object.keys(fakes).map((name) => [name, target[name]]));
    Object.assign(target, fakes);
    return () => Object.assign(target, real);
  });
  syncBuiltinESMExports();
  return () => {
    for (const restore of undo) restore();
    syncBuiltinESMExports();
  };
}
