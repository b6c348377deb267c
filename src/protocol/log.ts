/** The part of pino that the runtime uses. Callers pass no frame text, launch environment or token. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;
