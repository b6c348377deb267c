// Writes everything that derives from schema/. With --check, fails instead if any of it is stale.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { renderReference } from "./generate/reference.js";
import { loadSchema, loadSchemas } from "./generate/schemas.js";
import { renderAccess, renderTypes } from "./generate/types.js";
import {
  renderExportValidators,
  renderExportValidatorTypes,
  renderValidators,
  renderValidatorTypes,
} from "./generate/validators.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const HEADER = "// Generated from schema/ by `npm run generate`. Do not edit.\n";
const schemas = loadSchemas();
const outputs = {
  "src/protocol/generated/types.ts": HEADER + (await renderTypes(schemas)),
  "src/protocol/generated/access.ts": HEADER + renderAccess(schemas),
  "src/protocol/generated/validators.js": HEADER + (await renderValidators(schemas)),
  "src/protocol/generated/validators.d.ts": HEADER + renderValidatorTypes(schemas),
  "src/protocol/generated/export-validators.js": HEADER + (await renderExportValidators(loadSchema("export"))),
  "src/protocol/generated/export-validators.d.ts": HEADER + renderExportValidatorTypes(),
  "docs/reference.md": renderReference(schemas),
};

for (const [path, text] of Object.entries(outputs)) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is stale: run \`npm run generate\``);
    process.exitCode = 1;
  } else {
    writeFileSync(path, text);
  }
}
