// Lets `npm test` and `npm run demo` work alone on a fresh clone.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const root = new URL("..", import.meta.url);
if (!existsSync(new URL("node_modules/esbuild", root))) {
  execSync("npm ci --include=dev --ignore-scripts", { cwd: root, stdio: "inherit" });
}
