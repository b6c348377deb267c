// Every user of a Windows machine may read a named pipe, or take its name first, and Node can set no ACL on one.
// So each end shows a secret before the first frame. They are kept in the user's profile, which others cannot read.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { NAME } from "../protocol/identity.js";

export interface PipeSecrets {
  /** A host's first line. */
  host: string;
  /** The runtime's first line, if it is asked for. Otherwise a host reads nothing but frames, as on a unix socket. */
  runtime: string;
}

/** Follows the host's secret, to ask for the runtime's. */
export const PROVE = " prove";

const SECRET_BYTES = 32;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Found from the pipe's name alone, however that is spelled and whatever the environment. */
export function secretsFileOf(pipe: string): string {
  const name = pipe
    .toLowerCase()
    .replaceAll("/", "\\")
    .replace(/^\\\\[.?]\\pipe\\/, "");
  // Not under AppData, where an app from the Store writes to a copy of its own.
  return join(userInfo().homedir, `.${NAME}`, "pipes", digest(name).toString("hex"));
}

export const newSecrets = (): PipeSecrets => ({
  host: randomBytes(SECRET_BYTES).toString("hex"),
  runtime: randomBytes(SECRET_BYTES).toString("hex"),
});

export function writeSecrets(file: string, { host, runtime }: PipeSecrets): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, `${host}\n${runtime}\n`, { mode: 0o600 });
}

export function readSecrets(file: string): PipeSecrets {
  const [host = "", runtime = ""] = readFileSync(file, "utf8").split("\n");
  if (host && runtime) return { host, runtime };
  // As it is for a moment while a runtime starts.
  throw Object.assign(new Error(`${file} is incomplete`), { code: "ENOENT" });
}

export const isSecret = (offered: string, secret: string): boolean => timingSafeEqual(digest(offered), digest(secret));
