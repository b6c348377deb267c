// Makes one executable for this system, from the Node that runs this script. Run `npm run build` first.
// Usage: node scripts/build-sidecar.js [FOLDER]
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { inject } from "postject";
import { noticesOf, readNotices, writeNotices } from "./build/notices.js";
import { forCommandLine, PROGRAMS } from "./build/options.js";
import { bundleLmdb, embedOwnFiles, LMDB } from "./build/plugins.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const folder = resolve(process.argv[2] ?? join(ROOT, "sidecar"));
const executable = join(folder, process.platform === "win32" ? "acp-runtime.exe" : "acp-runtime");
const addon = createRequire(join(LMDB, "package.json"))("node-gyp-build-optional-packages").path(LMDB);
const run = (command, ...args) => execFileSync(command, args, { stdio: ["ignore", "ignore", "pipe"] });

async function makeBlob(work) {
  const programs = { ...forCommandLine.entryPoints, ...PROGRAMS };
  const bundles = await build({
    ...forCommandLine,
    entryPoints: { ...programs, executable: "src/packaging/executable.ts" },
    outdir: work,
    external: [],
    // Code that the executable compiles from its assets has no module loader.
    supported: { "dynamic-import": false },
    plugins: [embedOwnFiles, bundleLmdb],
  });
  const page = readdirSync("dist").filter((name) => name.startsWith("inspector."));
  const assets = Object.fromEntries([
    ...Object.keys(programs).map((name) => [`${name}.cjs`, join(work, `${name}.cjs`)]),
    ...page.map((name) => [name, resolve("dist", name)]),
    ["lmdb.node", addon],
  ]);
  const [config, output] = [join(work, "sea.json"), join(work, "sea.blob")];
  const main = join(work, "executable.cjs");
  writeFileSync(config, JSON.stringify({ main, output, assets, disableExperimentalSEAWarning: true }));
  run(process.execPath, "--experimental-sea-config", config);
  return { blob: readFileSync(output), notices: noticesOf([bundles]) };
}

process.chdir(ROOT);
const work = mkdtempSync(join(tmpdir(), "acp-sidecar-"));
const { blob, notices } = await makeBlob(work).finally(() => rmSync(work, { recursive: true }));
mkdirSync(folder, { recursive: true });
rmSync(executable, { force: true });
copyFileSync(process.execPath, executable);
chmodSync(executable, 0o755);
// macOS runs no code whose signature is broken.
if (process.platform === "darwin") run("codesign", "--remove-signature", executable);
await inject(executable, "NODE_SEA_BLOB", blob, {
  sentinelFuse: "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2",
  machoSegmentName: "NODE_SEA",
});
if (process.platform === "darwin") run("codesign", "--sign", "-", executable);
copyFileSync(addon, join(folder, "lmdb.node"));
const node = `Node.js ${process.version}\n\nhttps://github.com/nodejs/node/blob/${process.version}/LICENSE\n`;
writeNotices(folder, [node, ...notices, ...readNotices("dist")]);
console.log(executable);
