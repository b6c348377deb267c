// What keeps the sidecar's start short. Finding, reading and compiling modules is most of it.
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";

/**
 * Leaves out of the bundle what serving does not need at its start: other commands, execa and pino.
 * `entryPoints` is filled with them, to be built beside it.
 */
export const leaveForLater = (entryPoints) => ({
  name: "leave-for-later",
  setup(build) {
    build.onResolve({ filter: /^(execa|pino)$|\/commands\// }, ({ kind, path, resolveDir }) => {
      const name = basename(path, ".js");
      if (kind !== "dynamic-import" || name === "serve") return undefined;
      entryPoints[`lazy-${name}`] = name === path ? path : join(resolveDir, path);
      return { path: `./lazy-${name}.js`, external: true };
    });
  },
});

/** Bundles lmdb's JavaScript. Its native part stays in the installed package, so package.json pins one version. */
export const bundleLmdb = {
  name: "bundle-lmdb",
  setup(build) {
    build.onResolve({ filter: /^lmdb$/ }, ({ kind, path }) =>
      kind === "require-resolve" ? { path, external: true } : undefined,
    );
    build.onLoad({ filter: /[\\/]lmdb[\\/]native\.js$/ }, async ({ path }) => {
      const parts = (await readFile(path, "utf8")).split("fileURLToPath(import.meta.url)");
      if (parts.length !== 2) throw new Error("lmdb finds its native part in another way now");
      return { contents: parts.join('require.resolve("lmdb")') };
    });
    // The journal stores plain bytes, so lmdb never calls on its encoders.
    build.onResolve({ filter: /^(msgpackr|cbor-x)$/ }, ({ path }) => ({ path, namespace: "unused" }));
    build.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};
