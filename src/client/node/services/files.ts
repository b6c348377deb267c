import { randomUUID } from "node:crypto";
import { access, chmod, constants, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { invalidParams } from "../../../protocol/errors.js";
import type { JsonObject } from "../../../protocol/generated/types.js";
import { MIB } from "../../../protocol/limits.js";
import { ignore } from "../../link/transport.js";
import { type Directories, explainFailure } from "./directories.js";

/** Escaped as JSON, a text of this size still fits in a frame. */
const MAX_FILE_BYTES = 10 * MIB;

export function optionalCount(params: JsonObject, name: string): number | undefined {
  const value = params[name] ?? undefined;
  if (value === undefined || (Number.isInteger(value) && (value as number) >= 0)) return value as number | undefined;
  throw invalidParams(`${name} must be a whole number, not ${JSON.stringify(value)}`);
}

export async function readTextFile(directories: Directories, params: JsonObject): Promise<{ content: string }> {
  const [line, limit] = [optionalCount(params, "line"), optionalCount(params, "limit")];
  const path = await directories.confine(params.path, "path");
  const stats = await stat(path).catch(explainFailure);
  // Reading a pipe could wait for ever.
  if (!stats.isFile()) throw invalidParams(`${path} is not a regular file`);
  if (stats.size > MAX_FILE_BYTES) throw invalidParams(`${path} is larger than ${MAX_FILE_BYTES / MIB} MiB`);
  const bytes = await readFile(path).catch(explainFailure);
  let text: string;
  try {
    // An agent writes back what it read, so the text must stand for every byte.
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw invalidParams(`${path} is not UTF-8 text`);
  }
  const first = Math.max(0, (line ?? 1) - 1);
  return {
    content: text
      .split(/(?<=\n)/, limit === undefined ? undefined : Math.min(first + limit, text.length))
      .slice(first)
      .join(""),
  };
}

/** By a rename, so that a full disk or a crash leaves the file as it was. */
async function replace(path: string, content: string): Promise<void> {
  const former = await stat(path).catch(ignore);
  if (former && !former.isFile()) throw invalidParams(`${path} is not a regular file`);
  if (former) await access(path, constants.W_OK);
  await mkdir(dirname(path), { recursive: true });
  const temporary = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    await writeFile(temporary, content, { flag: "wx", mode: former?.mode, flush: true });
    if (former) await chmod(temporary, former.mode);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

export async function writeTextFile(directories: Directories, { path, content }: JsonObject): Promise<JsonObject> {
  if (typeof content !== "string") throw invalidParams("content must be a string");
  if (String(path).endsWith(sep)) throw invalidParams(`${path} names a directory`);
  await replace(await directories.confine(path, "path"), content).catch(explainFailure);
  return {};
}
