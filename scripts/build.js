// Bundles src/ into dist/. Loading one file instead of hundreds is most of a fast start.
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

// Every output file lies directly in dist/, so code finds a sibling program beside `import.meta.url`.
await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    watchdog: "src/supervisor/watchdog/main.ts",
    "demo-agent": "src/demo/main.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.20",
  external: ["lmdb", "ws", "@agentclientprotocol/sdk"],
  // Its default build loads its parts in a way that a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
