import { invalidParams } from "./errors.js";
import type { JsonObject, MethodName, ParamsOf } from "./generated/types.js";
import type { Validator } from "./generated/validators.js";
import * as validators from "./generated/validators.js";
import { isObject } from "./json.js";

/** Params that are objects of ours, and so follow the rule that `null` means absent. The rest belong to ACP. */
const NESTED_PARAMS = new Set(["launch", "unattended", "pinAccount", "budget", "permissions", "deny", "ask", "allow"]);

/** Words a validator's first error as the field and what is wrong with it. */
export function describeViolation(validator: Validator): string {
  const violation = validator.errors?.[0];
  if (!violation) return "the value is not valid";
  const { missingProperty, additionalProperty, allowedValues } = violation.params;
  const path = violation.instancePath.split("/").slice(1);
  const field = (...rest: string[]): string => [...path, ...rest].join(".") || "the value";
  if (missingProperty !== undefined) return `${field(missingProperty)} is required`;
  if (additionalProperty !== undefined) return `${field(additionalProperty)} is not a known field`;
  if (allowedValues !== undefined) return `${field()} must be one of ${allowedValues.join(", ")}`;
  return `${field()} ${violation.message}`;
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(
    present.map(([name, field]) => [name, NESTED_PARAMS.has(name) ? withoutNulls(field) : field]),
  );
}

export function validateParams<Name extends MethodName>(method: Name, params: JsonObject): ParamsOf<Name> {
  const present = withoutNulls(params);
  const validator: Validator = (validators as Record<MethodName, Validator>)[method];
  if (!validator(present)) throw invalidParams(describeViolation(validator));
  return present as ParamsOf<Name>;
}
