// Bundles src/ into dist/. Loading one file instead of hundreds is most of a fast start.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { writeNotices } from "./build/notices.js";
import { bundleLmdb, leaveForLater } from "./build/plugins.js";

const PROGRAMS = {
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
// The inspector's page, with its libraries inside. Only `inspect` reads these files.
const PAGE = ["main.tsx", "styles/index.css", "index.html", "icon.svg"].map((file) => ({
  in: `src/inspector/${file}`,
  out: "inspector",
}));

// Every output file lies directly in dist/, so code finds a sibling program beside `import.meta.url`.
const common = { outdir: "dist", bundle: true, format: "esm", logLevel: "warning", metafile: true };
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
// One CommonJS file starts faster than modules do. Names are kept, for stack traces.
const forCommandLine = {
  ...forNode,
  entryPoints: { cli: "src/cli/main.ts" },
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  external: forNode.external.filter((name) => name !== "lmdb"),
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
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
const lazyParts = {};
const commandLine = await build({ ...forCommandLine, plugins: [leaveForLater(lazyParts), bundleLmdb] });
const others = await Promise.all([
  build({ ...forNode, entryPoints: { ...PROGRAMS, ...lazyParts }, splitting: true }),
  build({ ...forNode, entryPoints: LIBRARIES }),
  build({ ...forBrowser, entryPoints: BROWSER_LIBRARIES }),
  build({ ...forBrowser, entryPoints: PAGE, minify: true, loader: { ".html": "copy", ".svg": "copy" } }),
]);
writeNotices(
  [commandLine, ...others].map(({ metafile }) => metafile),
  "dist/THIRD-PARTY-NOTICES.txt",
);
emitDeclarations(Object.values({ ...LIBRARIES, ...BROWSER_LIBRARIES }));
