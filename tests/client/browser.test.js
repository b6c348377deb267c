import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { createSandbox, failureOf, steps, TOKEN } from "../support/index.js";
import { saidIn } from "./setup.js";

/** The library as a bundler gives it to a page, run with a browser's globals and none of Node's. */
async function loadInPage(target = { platform: "browser" }) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: 'export * from "acp-runtime/client"', resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
    ...target,
    bundle: true,
    globalName: "library",
    write: false,
    metafile: true,
  });
  const timers = { setTimeout, clearTimeout, setInterval, clearInterval, queueMicrotask };
  const library = runInNewContext(`${outputFiles[0].text}; library`, { WebSocket, AbortController, crypto, ...timers });
  return { library, imports: Object.values(metafile.outputs).flatMap((output) => output.imports) };
}

test.each([
  ["a browser", { platform: "browser" }],
  ["React Native", { platform: "neutral", format: "iife", conditions: ["react-native", "require"] }],
])("the build for %s imports nothing, and runs a turn with an approval", async (_, target) => {
  const box = createSandbox();
  const [{ library, imports }, { url }] = await Promise.all([loadInPage(target), box.runtime({ listen: ["ws"] })]);
  expect([imports, Object.keys(library).sort()]).toEqual([
    [],
    [
      "ErrorCode",
      "RuntimeError",
      "connect",
      "contentText",
      "hasReason",
      "isConnectionLost",
      "messageOf",
      "needsSignIn",
    ],
  ]);
  const client = await library.connect(url, { token: TOKEN });
  box.defer(() => client.close());
  const session = await client.startSession({ engine: "v2", cwd: box.cwd, onPermission: () => "allow_once" });
  expect(await saidIn(session.prompt(steps({ permission: {} })))).toEqual(["permission: allow_once"]);
});

test("a token that a browser cannot send is refused without being quoted", async () => {
  const { library } = await loadInPage();
  const { message } = await failureOf(library.connect("ws://127.0.0.1:0", { token: "se/cret=" }));
  expect(message).toMatch(/needs a token made of/);
  expect(message).not.toContain("cret");
});
