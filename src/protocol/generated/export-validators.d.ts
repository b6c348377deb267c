// Generated from schema/ by `npm run generate`. Do not edit.
import type { Validator } from "./validators.js";
export const session: Validator;
export const agent: Validator;
export const frame: Validator;
export const FIELDS: Record<"session" | "agent" | "frame", readonly string[]>;
