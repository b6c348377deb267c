// Checks what an agent sends against the official SDK's JSON Schema.
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const ajv = new Ajv({ strict: false, validateFormats: false });
const definitions = {};
for (const version of [1, 2]) {
  const file = new URL(
    `../../node_modules/@agentclientprotocol/sdk/schema/v${version}/schema.unstable.json`,
    import.meta.url,
  );
  const { $defs } = JSON.parse(readFileSync(file, "utf8"));
  definitions[version] = Object.entries($defs);
  ajv.addSchema({ $defs }, `v${version}`);
}

/** What is wrong with a message, if anything. `answers` is the method that a response is to. */
export function acpViolation(version, message, answers) {
  const isResponse = message.method === undefined;
  const fits = ([name, body]) =>
    body["x-method"] === (message.method ?? answers) && name.endsWith("Response") === isResponse;
  const name = message.error ? "Error" : definitions[version].find(fits)?.[0];
  if (message.jsonrpc !== "2.0") return `no jsonrpc in ${JSON.stringify(message)}`;
  // An extension method has no schema.
  if (!name) return undefined;
  const validate = ajv.getSchema(`v${version}#/$defs/${name}`);
  if (validate(message.error ?? (isResponse ? message.result : message.params))) return undefined;
  return `${JSON.stringify(message)} is no ${name}: ${ajv.errorsText(validate.errors)}`;
}
