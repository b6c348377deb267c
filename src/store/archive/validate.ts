// An export's checksums catch only accidents. Validating each record against schema/export.json keeps a file that
// another program wrote from putting nonsense in the journal.
import { agent, FIELDS, frame, session } from "../../protocol/generated/export-validators.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import type { Violation } from "../../protocol/generated/validators.js";
import { isObject, tryParse } from "../../protocol/json.js";
import { isTooDeep } from "../../protocol/scan.js";

const VALIDATORS = { session, agent, frame };

/** A schema cannot look inside a string. */
const holdsJsonObject = (line: unknown): boolean =>
  typeof line === "string" && !isTooDeep(line) && isObject(tryParse(line));

/** In the form `session.cwd`. */
function pathOf({ instancePath, params: { missingProperty } }: Violation): string {
  const pointer = missingProperty === undefined ? instancePath : `${instancePath}/${missingProperty}`;
  return pointer.slice(1).replaceAll("/", ".");
}

const isWithin = (path: string, outer: string): boolean => path === outer || path.startsWith(`${outer}.`);

/** The first field of an export's line, in the schema's order, that is missing or not valid. */
export function badField(record: JsonObject): string | undefined {
  const { type } = record;
  if (type !== "session" && type !== "agent" && type !== "frame") return undefined;
  const validate = VALIDATORS[type];
  const badPaths = validate(record) ? [] : (validate.errors ?? []).map(pathOf);
  if (type === "frame" && !holdsJsonObject(record.line)) badPaths.push("line");
  if (badPaths.length === 0) return undefined;
  // A bad label lies within the field `session.labels`; a missing `session` contains the field `session.sessionId`.
  return FIELDS[type].find((field) => badPaths.some((path) => isWithin(path, field) || isWithin(field, path)));
}
