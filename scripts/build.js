// Bundles src/ into dist/. Loading one file instead of hundreds is most of a fast start.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const PROGRAMS = {
  cli: "src/cli/main.ts",
  watchdog: "src/supervisor/watchdog/main.ts",
  "verify-worker": "src/cli/verify/worker.ts",
  "demo-agent": "src/demo/main.ts",
};
// What package.json exports. Each gets declarations under dist/types/.
const LIBRARIES = {
  client: "src/client/index.ts",
  journal: "src/reader.ts",
};
const BROWSER_LIBRARIES = {
  "client-browser": "src/client/browser.ts",
};

// Every output file lies directly in dist/, so code finds a sibling program beside `import.meta.url`.
const common = { outdir: "dist", bundle: true, format: "esm", logLevel: "warning" };
const forNode = {
  ...common,
  platform: "node",
  target: "node20.20",
  external: ["lmdb", "ws", "@agentclientprotocol/sdk"],
  // Its default build loads its parts in a way that a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
};
const forBrowser = { ...common, platform: "browser", target: "es2022" };

/** `npm run typecheck` does the checking. */
function emitDeclarations(entries) {
  const flags = "--ignoreConfig --noCheck --declaration --emitDeclarationOnly --stripInternal --strict --types node";
  const layout = "--target esnext --module preserve --rootDir src --outDir dist/types";
  const args = ["node_modules/typescript/bin/tsc", ...`${flags} ${layout}`.split(" "), ...entries];
  execFileSync(process.execPath, args, { stdio: "inherit" });
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({ ...forNode, entryPoints: PROGRAMS, splitting: true }),
  build({ ...forNode, entryPoints: LIBRARIES }),
  build({ ...forBrowser, entryPoints: BROWSER_LIBRARIES }),
]);
emitDeclarations(Object.values({ ...LIBRARIES, ...BROWSER_LIBRARIES }));
