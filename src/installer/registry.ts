// Reads a registry's index, and finds an agent in it.
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../protocol/errors.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asObject, asString } from "../protocol/json.js";
import { MIB } from "../protocol/limits.js";
import { parseJsonFile } from "../supervisor/engines.js";
import { AGENT_ID } from "../supervisor/installs.js";
import { download, shownUrl } from "./download.js";
import { type Job, quoted } from "./job.js";

export const DEFAULT_REGISTRY = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json";
const MAX_INDEX_BYTES = 8 * MIB;
const MAX_LISTED_IDS = 200;

async function readFile(path: string): Promise<Buffer> {
  // `end` is the last byte that is read, so one more than the limit can come.
  const read = async (): Promise<Buffer> =>
    buffer(createReadStream(/^file:/i.test(path) ? new URL(path) : path, { end: MAX_INDEX_BYTES }));
  const bytes = await read().catch((error: unknown) => {
    throw new Error(`cannot read the registry ${path}: ${messageOf(error)}`);
  });
  if (bytes.length > MAX_INDEX_BYTES)
    throw new Error(`${path} is larger than the limit of ${MAX_INDEX_BYTES / MIB} MiB`);
  return bytes;
}

async function readAgents(place: string, job: Job): Promise<JsonObject[]> {
  const isUrl = /^https?:/i.test(place);
  if (isUrl && !URL.canParse(place)) throw new Error(`the registry ${place} is not a valid URL`);
  const url = isUrl ? new URL(place) : undefined;
  const bytes = await (url ? buffer(download(url, MAX_INDEX_BYTES, "Reading the registry", job)) : readFile(place));
  const source = `the registry ${url ? shownUrl(url) : place}`;
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${source} is not UTF-8 text; save it as UTF-8`);
  }
  const { agents } = asObject(parseJsonFile(text, source));
  if (!Array.isArray(agents)) throw new Error(`${source} is not a registry's index: it has no list of "agents"`);
  return agents.map(asObject);
}

/** The agent's entry, unchecked. A fault in any other entry does not matter. */
export async function findAgent(id: string, place: string, job: Job): Promise<JsonObject> {
  const agents = await readAgents(place, job);
  const [found, another] = agents.filter((agent) => agent.id === id);
  if (another) throw new Error(`the registry has more than one agent ${quoted(id)}`);
  if (found) return found;
  // A malformed id is listed too: it may be the one that was meant.
  const ids = agents
    .flatMap((agent) => asString(agent.id) ?? [])
    .map((one) => (AGENT_ID.test(one) ? one : quoted(one)));
  const more = ids.length > MAX_LISTED_IDS ? `, and ${ids.length - MAX_LISTED_IDS} more` : "";
  const choices = ids.sort().slice(0, MAX_LISTED_IDS).join(", ") || "none";
  throw new Error(`the registry has no agent ${quoted(id)}; it has ${choices}${more}`);
}
