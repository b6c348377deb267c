import { readFileSync } from "node:fs";

export function loadSchemas() {
  const load = (name) => [name, JSON.parse(readFileSync(`schema/${name}.json`, "utf8"))];
  return Object.fromEntries(["definitions", "methods", "events", "notes"].map(load));
}

export const referencedName = (schema) => schema.$ref.split("/").at(-1);

export const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value, name)]));
