// The words that give an export its structure, which a redaction leaves alone. They are read from the schemas.
import acpVersion1 from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" };
import acpVersion2 from "@agentclientprotocol/sdk/schema/v2/schema.unstable.json" with { type: "json" };
import ownDefinitions from "../../../../schema/definitions.json" with { type: "json" };
import exportFormat from "../../../../schema/export.json" with { type: "json" };
import notes from "../../../../schema/notes.json" with { type: "json" };
import { Acp } from "../../../protocol/acp.js";
import { NOTE_PREFIX, RUNTIME_ACTOR } from "../../../protocol/frame.js";
import type { JsonObject } from "../../../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../../../protocol/json.js";

/** What is read here and is in no schema. */
const OTHER_FIELDS = [
  ...["models", "availableModels", "currentModelId", "modelId"],
  ...["canLoad", "canResume", "canSteer", "steering", "alwith", "runInBackground"],
  ...["terminal_output", "terminal_output_delta", "terminal_exit", "terminal_info", "terminal_id"],
];
const OTHER_CONSTANTS: Record<string, string[]> = {
  method: Object.values(Acp),
  actor: [RUNTIME_ACTOR],
  stopReason: ["interrupted"],
  status: ["interrupted"],
};

/** Fields whose values are the words of another. */
const ALIASES = new Map([
  ["lastStopReason", "stopReason"],
  ["optionKind", "kind"],
]);

function* objectsIn(value: unknown): Generator<JsonObject> {
  if (isObject(value)) yield value;
  if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) yield* objectsIn(inner);
}

function constantsOf(schema: unknown, definitions: JsonObject): unknown[] {
  if (!isObject(schema)) return [];
  const { $ref, anyOf, oneOf, allOf, items } = schema;
  const referred = definitions[asString($ref)?.split("/").pop() ?? ""];
  const parts = [referred, items, ...[anyOf, oneOf, allOf].flatMap(asArray)];
  return [schema.const, ...asArray(schema.enum), ...parts.flatMap((part) => constantsOf(part, definitions))];
}

export class Vocabulary {
  /** Each field's name, and the constants that it may hold. */
  readonly #fields = new Map<string, Set<unknown>>();

  constructor() {
    for (const schemas of [[acpVersion1], [acpVersion2], [ownDefinitions, notes, exportFormat]]) this.#learn(schemas);
    for (const field of OTHER_FIELDS) this.#add(field, []);
    for (const [field, constants] of Object.entries(OTHER_CONSTANTS)) this.#add(field, constants);
  }

  isField(name: string): boolean {
    return this.#fields.has(name);
  }

  isConstant(field: string, value: string): boolean {
    if (field === "method" && value.startsWith(NOTE_PREFIX)) return true;
    // An elicitation's form lists its own fields there, and the two must still agree.
    if (field === "required") return this.isField(value);
    return this.#fields.get(ALIASES.get(field) ?? field)?.has(value) === true;
  }

  #learn(schemas: JsonObject[]): void {
    const definitions: JsonObject = Object.assign({}, ...schemas.map(({ $defs }) => $defs).reverse());
    for (const node of objectsIn(schemas)) {
      this.#add("method", [node["x-method"]]);
      for (const [field, schema] of Object.entries(asObject(node.properties)))
        this.#add(field, constantsOf(schema, definitions));
    }
  }

  #add(field: string, constants: unknown[]): void {
    const known = this.#fields.get(field) ?? new Set();
    for (const constant of constants) known.add(constant);
    this.#fields.set(field, known);
  }
}
