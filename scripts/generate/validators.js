// Compiled ahead of time: compiling at start-up would cost more than the rest of the start together.
import { Ajv2020 } from "ajv/dist/2020.js";
import standalone from "ajv/dist/standalone/index.js";
import { transform } from "esbuild";
import { mapValues } from "./schemas.js";

const validatorTargets = ({ methods }) => ({
  ...mapValues(methods.$defs, (_, name) => `methods.json#/$defs/${name}/properties/params`),
  engineTable: "definitions.json#/$defs/EngineTable",
});

export async function renderValidators(schemas) {
  const ajv = new Ajv2020({
    schemas: Object.values(schemas),
    keywords: ["x-access"],
    allowUnionTypes: true,
    inlineRefs: false,
    // Counts string lengths in UTF-16 units, so the output needs nothing of ajv at run time.
    unicode: false,
    logger: false,
    code: { source: true, esm: true },
  });
  return (await transform(standalone(ajv, validatorTargets(schemas)), { minify: true, format: "esm", lineLimit: 200 }))
    .code;
}

export function renderValidatorTypes(schemas) {
  const declarations = Object.keys(validatorTargets(schemas)).map((name) => `export const ${name}: Validator;`);
  return `export interface Violation {
  instancePath: string;
  keyword: string;
  message: string;
  params: { missingProperty?: string; additionalProperty?: string; allowedValues?: unknown[] };
}
export interface Validator {
  (value: unknown): boolean;
  errors?: Violation[] | null;
}
${declarations.join("\n")}
`;
}
